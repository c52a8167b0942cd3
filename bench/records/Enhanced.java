import static software.amazon.awssdk.enhanced.dynamodb.mapper.StaticAttributeTags.*;

import java.io.*;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.time.Instant;
import java.util.*;
import java.util.function.*;
import software.amazon.awssdk.auth.credentials.*;
import software.amazon.awssdk.enhanced.dynamodb.*;
import software.amazon.awssdk.enhanced.dynamodb.mapper.*;
import software.amazon.awssdk.enhanced.dynamodb.model.QueryConditional;
import software.amazon.awssdk.http.*;
import software.amazon.awssdk.http.apache.ApacheHttpClient;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;

/**
 * The peer for the client rows: the AWS SDK's Enhanced Client with a static schema.
 *
 * <p>usage: Enhanced client|first_get ENDPOINT
 */
public final class Enhanced {
  static final class Customer {
    String tenant;
    Long number;
    String email;
    String name;
    String city;
    String note;
    String phone;
    Long credits;
    Integer visits;
    Double score;
    Boolean active;
    Instant joined;
    Set<String> tags;
    List<Long> orders;
    Map<String, String> settings;
  }

  /** A key attribute, which is made when a record is written and ignored when it is read. */
  static StaticAttribute<Customer, String> key(
      String name, Function<Customer, String> text, StaticAttributeTag tag) {
    return StaticAttribute.builder(Customer.class, String.class)
        .name(name).getter(text).setter((c, v) -> {}).tags(tag).build();
  }

  static final TableSchema<Customer> SCHEMA =
      StaticTableSchema.builder(Customer.class)
          .newItemSupplier(Customer::new)
          .addAttribute(key("pk", c -> c.tenant + "#", primaryPartitionKey()))
          .addAttribute(key("sk", c -> "customer#" + c.number, primarySortKey()))
          .addAttribute(key("gsipk1", c -> c.email + "#", secondaryPartitionKey("benchgsi1")))
          .addAttribute(key("gsisk1", c -> "byEmail#", secondarySortKey("benchgsi1")))
          .addAttribute(key("gsipk2", c -> c.city + "#", secondaryPartitionKey("benchgsi2")))
          .addAttribute(key("gsisk2", c -> "byCity#" + c.credits, secondarySortKey("benchgsi2")))
          .addAttribute(String.class,
              a -> a.name("tenant").getter(c -> c.tenant).setter((c, v) -> c.tenant = v))
          .addAttribute(Long.class,
              a -> a.name("number").getter(c -> c.number).setter((c, v) -> c.number = v))
          .addAttribute(String.class,
              a -> a.name("email").getter(c -> c.email).setter((c, v) -> c.email = v))
          .addAttribute(String.class,
              a -> a.name("name").getter(c -> c.name).setter((c, v) -> c.name = v))
          .addAttribute(String.class,
              a -> a.name("city").getter(c -> c.city).setter((c, v) -> c.city = v))
          .addAttribute(String.class,
              a -> a.name("note").getter(c -> c.note).setter((c, v) -> c.note = v))
          .addAttribute(String.class,
              a -> a.name("phone").getter(c -> c.phone).setter((c, v) -> c.phone = v))
          .addAttribute(Long.class,
              a -> a.name("credits").getter(c -> c.credits).setter((c, v) -> c.credits = v))
          .addAttribute(Integer.class,
              a -> a.name("visits").getter(c -> c.visits).setter((c, v) -> c.visits = v))
          .addAttribute(Double.class,
              a -> a.name("score").getter(c -> c.score).setter((c, v) -> c.score = v))
          .addAttribute(Boolean.class,
              a -> a.name("active").getter(c -> c.active).setter((c, v) -> c.active = v))
          .addAttribute(Instant.class,
              a -> a.name("joined").getter(c -> c.joined).setter((c, v) -> c.joined = v))
          .addAttribute(EnhancedType.setOf(String.class),
              a -> a.name("tags").getter(c -> c.tags).setter((c, v) -> c.tags = v))
          .addAttribute(EnhancedType.listOf(Long.class),
              a -> a.name("orders").getter(c -> c.orders).setter((c, v) -> c.orders = v))
          .addAttribute(EnhancedType.mapOf(String.class, String.class),
              a -> a.name("settings").getter(c -> c.settings).setter((c, v) -> c.settings = v))
          .build();

  /** Takes the signed request in place of a socket. */
  static final class Unplugged implements SdkHttpClient {
    @Override
    public ExecutableHttpRequest prepareRequest(HttpExecuteRequest request) {
      return new ExecutableHttpRequest() {
        @Override
        public HttpExecuteResponse call() {
          require(request.httpRequest().firstMatchingHeader("Authorization").isPresent());
          return HttpExecuteResponse.builder()
              .response(SdkHttpResponse.builder().statusCode(200).build())
              .responseBody(AbortableInputStream.create(new ByteArrayInputStream("{}".getBytes())))
              .build();
        }

        @Override
        public void abort() {}
      };
    }

    @Override
    public void close() {}
  }

  static DynamoDbTable<Customer> table(String endpoint, SdkHttpClient http) {
    DynamoDbClient client =
        DynamoDbClient.builder()
            .endpointOverride(URI.create(endpoint))
            .region(Region.US_EAST_1)
            .credentialsProvider(
                StaticCredentialsProvider.create(AwsBasicCredentials.create("test", "test")))
            .httpClient(http)
            .build();
    return DynamoDbEnhancedClient.builder().dynamoDbClient(client).build().table("bench", SCHEMA);
  }

  static Customer get(DynamoDbTable<Customer> table) {
    return table.getItem(Key.builder().partitionValue("tenant-0#").sortValue("customer#0").build());
  }

  static void require(boolean done) {
    if (!done) throw new IllegalStateException("the benchmark got a wrong answer");
  }

  static final Set<String> WARM = new HashSet<>();

  /** The CPU seconds of one call, over a second of them. The first sample warms up for twenty. */
  static double cpuPerCall(String name, Runnable work) {
    var system = (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    long end = System.nanoTime() + (WARM.add(name) ? 20 : 1) * 1_000_000_000L;
    long start = system.getProcessCpuTime();
    long calls = 0;
    for (; System.nanoTime() < end; calls++) work.run();
    return (system.getProcessCpuTime() - start) / 1e9 / calls;
  }

  public static void main(String[] words) throws IOException {
    if (words[0].equals("first_get")) {
      // This HTTP client starts sooner; Apache's is the faster once warm.
      System.out.println(get(table(words[1], UrlConnectionHttpClient.create())).email);
      return;
    }
    var online = table(words[1], ApacheHttpClient.create());
    var offline = table(words[1], new Unplugged());
    Customer record = get(online);
    var partition = QueryConditional.keyEqualTo(k -> k.partitionValue("tenant-0#"));
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String name; (name = input.readLine()) != null; ) {
      System.out.println(
          switch (name) {
            case "encode" -> 1e6 * cpuPerCall(name, () -> offline.putItem(record));
            case "request_cpu" -> 1e6 * cpuPerCall(name, () -> require(get(online) != null));
            case "decode_page" -> 1e3 * cpuPerCall(name,
                () -> require(online.query(partition).iterator().next().items().size() > 1000));
            default -> throw new IllegalArgumentException(name);
          });
    }
  }
}
