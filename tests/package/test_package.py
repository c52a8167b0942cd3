"""Builds and runs the quick start outside the checkout, in each way that a user can get trestle."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
BUILD = Path(os.environ["TRESTLE_BUILD_DIR"])
VERSION = os.environ["TRESTLE_VERSION"]
QUICK_START = SOURCE / "examples/quick_start/main.cpp"

sys.path.append(str(SOURCE / "tests/docs"))
from pages import INSTALLING, blocks_of  # noqa: E402


def run(*words, **settings):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, **settings)
    if done.returncode != 0:
        raise AssertionError(f"{words} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return done.stdout


def cache_of(build):
    return dict(re.findall(r"^([\w.-]+):\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.M))


SETTINGS = cache_of(BUILD)
COMPILER = SETTINGS["CMAKE_CXX_COMPILER"]
# Such as a sanitizer's, which a program must share with the library.
FLAGS = SETTINGS["CMAKE_CXX_FLAGS"]
# For the lines of docs/install.md that would compile the library again, or change this machine.
STAND_INS = {
    "cmake --build build/install .*": f"rm -r build/install; ln -s {shlex.quote(str(BUILD))} build/install",
    r"g\+\+ ": f"{COMPILER} {FLAGS} ",
    "sudo apt install ": "apt-get --simulate --reinstall install ",
}


def configure(project, build, env=None, **variables):
    variables = {"CMAKE_CXX_COMPILER": COMPILER, "CMAKE_CXX_FLAGS": FLAGS, "CMAKE_CXX_SCAN_FOR_MODULES": "OFF",
                 **variables}
    definitions = [f"-D{name}={value}" for name, value in variables.items()]
    run("cmake", "-G", "Ninja", "-S", project, "-B", build, *definitions, env=env)


class Consumer(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp()).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.folder)

    @classmethod
    def copy_checkout(cls, name):
        return shutil.copytree(SOURCE, cls.folder / name, ignore=shutil.ignore_patterns(".git", "build"))

    @classmethod
    def copy_consumer(cls, name):
        project = shutil.copytree(HERE / "consumers" / name, cls.folder / "project")
        shutil.copy(QUICK_START, project)
        return project

    def assert_quick_start_runs(self, program, **settings):
        output = run(program, f"sqlite:{program}.db", **settings)
        self.assertEqual(output, "receipt for ada@example.com: 15 credits left\n")


class Installed(Consumer):
    """Follows docs/install.md in a copy of the checkout, and then moves what that has installed."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.checkout = cls.copy_checkout("checkout")
        shutil.copy(QUICK_START, cls.checkout)
        script = "".join(block.text for block in blocks_of(INSTALLING) if block.language in ("sh", "console"))
        for written, instead in STAND_INS.items():
            script, count = re.subn(f"(?m)^{written}", instead, script)
            assert count == 1, written
        cls.addClassCleanup(lambda: [package.unlink() for package in BUILD.glob("trestle_*.deb")])
        cls.output = run("bash", "-euo", "pipefail", "-c", script, cwd=cls.checkout,
                         env={**os.environ, "HOME": str(cls.folder), "CXX": COMPILER, "LC_ALL": "C"})
        cls.prefix = (cls.folder / ".local").rename(cls.folder / "moved")
        cls.project = cls.copy_consumer("installed")

    def test_the_command_tells_its_version(self):
        self.assertEqual(run(self.prefix / "bin/trestle", "--version"), f"trestle {VERSION}\n")

    def test_find_package(self):
        build = self.folder / "build"
        configure(self.project, build, CMAKE_PREFIX_PATH=self.prefix)
        run("cmake", "--build", build)
        self.assert_quick_start_runs(build / "shop")
        lists = self.project / "CMakeLists.txt"
        lists.write_text(re.sub(r"trestle [\d.]+", "trestle 0.0", lists.read_text()))
        with self.assertRaisesRegex(AssertionError, "requested version"):
            configure(self.project, build)

    def test_pkg_config(self):
        libraries = self.prefix / SETTINGS["CMAKE_INSTALL_LIBDIR"]
        env = {**os.environ, "PKG_CONFIG_PATH": f"{libraries}/pkgconfig",
               "LD_LIBRARY_PATH": str(libraries)}
        self.assert_quick_start_runs(self.checkout / "shop", env=env)
        self.assertEqual(run("pkg-config", "--modversion", "trestle", env=env).strip(), VERSION)
        for variable, folder in ("libdir", libraries), ("includedir", self.prefix / "include"):
            found = run("pkg-config", f"--variable={variable}", "trestle", env=env).strip()
            self.assertEqual(Path(found).resolve(), folder)

    def test_nothing_installed_refers_to_the_checkout(self):
        files = [*self.prefix.rglob("*.cmake"), *self.prefix.rglob("*.pc")]
        self.assertGreaterEqual(len(files), 4)
        for file in files:
            self.assertNotIn(str(SOURCE), file.read_text(), file)

    def test_cpack_makes_a_package_that_apt_can_install(self):
        self.assertIn("Inst trestle", self.output)
        (package,) = BUILD.glob(f"trestle_{VERSION}_*.deb")
        dependencies = run("dpkg-deb", "--field", package, "Depends")
        self.assertIn("libsqlite3-0", dependencies)
        run("dpkg-deb", "--extract", package, self.folder / "root")
        usr = self.folder / "root/usr"
        self.assertEqual(run(usr / "bin/trestle", "--version"), f"trestle {VERSION}\n")
        for name in ["trestle.hpp", "libtrestle.*", "trestle-config.cmake", "trestle.pc"]:
            self.assertTrue(list(usr.rglob(name)), name)


class Fetched(Consumer):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        repository = cls.copy_checkout("repository")
        git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        run(*git, "init", "--initial-branch=main")
        run(*git, "add", "--all")
        run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Test")
        cls.project = cls.copy_consumer("fetched")
        cls.variables = {"trestle_url": repository.as_uri(), "trestle_tag": "main"}
        cls.plain = cls.folder / "plain"
        cls.clone = cls.plain / "_deps/trestle-src"
        configure(cls.project, cls.plain, CMAKE_EXPORT_COMPILE_COMMANDS="ON", **cls.variables)

    def test_only_the_library_is_built_and_nothing_leaks(self):
        commands = json.loads((self.plain / "compile_commands.json").read_text())
        (own,) = [each for each in commands if not re.search(r"/CMakeFiles/trestle\w*\.dir/", each["command"])]
        self.assertEqual(own["file"], str(self.project / "main.cpp"))
        self.assertNotRegex(own["command"].replace(FLAGS, "", 1), r" -[WDOf]")
        self.assertEqual(re.findall(r" -I(\S+)", own["command"]), [f"{self.clone}/include"])

        cache = cache_of(self.plain)
        self.assertEqual(cache["CMAKE_BUILD_TYPE"], "")
        leaks = "CPACK_|BUILD_|CMAKE_(CXX_STANDARD$|C_COMPILER|PROJECT_VERSION|INSTALL_LIBDIR)"
        self.assertEqual([name for name in cache if re.match(leaks, name)], [])
        run("cmake", "--install", self.plain, "--prefix", self.folder / "prefix")
        self.assertFalse((self.folder / "prefix").exists())

    def test_with_sqlite_alone_it_runs_without_curl_or_a_mysql_driver(self):
        # The same flags and relative paths on every run, so that ccache has the objects from the last.
        build = self.clone / "build/test"
        env = {**os.environ, "CCACHE_BASEDIR": str(self.folder), "CCACHE_NOHASHDIR": "1"}
        same = ["CMAKE_BUILD_TYPE", "CMAKE_CXX_FLAGS_DEBUG", "TRESTLE_WARNINGS_AS_ERRORS"]
        configure(self.project, build, env, FETCHCONTENT_SOURCE_DIR_TRESTLE=self.clone,
                  CMAKE_CXX_COMPILER_LAUNCHER=SETTINGS.get("CMAKE_CXX_COMPILER_LAUNCHER", ""),
                  **{name: SETTINGS[name] for name in same}, **self.variables)
        run("cmake", "--build", build, "--parallel", os.cpu_count(), env=env)
        self.assert_quick_start_runs(build / "shop")
        link = run("ninja", "-C", build, "-t", "commands", "-s", "shop")
        for libraries in link, run("ldd", build / "shop"):
            self.assertIn("libsqlite3", libraries)
            self.assertNotRegex(libraries, "(lib|-l)(curl|mariadb|mysql)")


if __name__ == "__main__":
    unittest.main()
