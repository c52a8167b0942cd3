#!/usr/bin/env bash
# Checks a table's CloudFormation template with one of AWS's tools, which contact nothing.
set -euo pipefail
source scripts/packages.sh

tool=$1
stack=$PWD/tests/cloudformation/stack.cjs
export AWS_EC2_METADATA_DISABLED=true AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
cd "$temporary_directory"
"$2" >shop.json

if [[ $tool == cfn_lint ]]; then
  check_micromamba cfn-lint || exit 77
  prefix=$(install_conda_packages cfn-lint=1.47.1)
  # conda-forge's launcher names a module that cfn-lint does not have.
  "$prefix/bin/python" -c 'from cfnlint.runner import main; main()' shop.json
else
  prefix=$(install_npm_packages aws-cdk-lib@2.280.0 constructs@10.8.1)
  NODE_PATH=$prefix/node_modules node "$stack"
fi
