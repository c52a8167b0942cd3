import com.amazonaws.services.dynamodbv2.local.main.ServerRunner;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;

/** Runs DynamoDB Local on loopback alone, for which it has no option. Takes its usual arguments. */
class LoopbackDynamoDb {
  public static void main(String[] arguments) throws Exception {
    var dynamoDb = ServerRunner.createServerFromCommandLineArgs(arguments);
    var jetty = dynamoDb.getClass().getDeclaredField("server");
    jetty.setAccessible(true);
    for (var connector : ((Server) jetty.get(dynamoDb)).getConnectors()) {
      ((ServerConnector) connector).setHost("127.0.0.1");
    }
    dynamoDb.safeStart();
  }
}
