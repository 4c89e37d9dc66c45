import java.io.File;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.table.PartitionCommitPolicy;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.source.SourceFunction;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.catalog.hive.HiveCatalog;
import org.apache.flink.types.Row;

/**
 * Streams rows into the Hive table db.table, through an outage that fails two attempts to commit hour 02, and then
 * writes to hour 04 until it is killed. It takes its checkpoints by hand, so that the outcome does not hang on timing.
 * It takes orders from files in the folder that the third argument names, and deletes each file as it obeys: "late"
 * writes to hour 02 once more, and "idle" ends the writing, though not the job.
 */
public class LoseCommit {
  static final long MIDNIGHT = java.time.Instant.parse("2020-08-29T00:00:00Z").toEpochMilli();

  static final BlockingQueue<Consumer<SourceFunction.SourceContext<Row>>> toEmit = new LinkedBlockingQueue<>();
  static final Semaphore emitted = new Semaphore(0);
  static final Semaphore attemptStarted = new Semaphore(0);
  static final AtomicInteger failuresLeft = new AtomicInteger(2);

  static MiniCluster cluster;
  static JobID job;

  public static void main(String[] args) {
    try {
      submit(args[0], args[1]);
      stream(new File(args[2]));
    } catch (Throwable e) {
      e.printStackTrace();
      Runtime.getRuntime().halt(1); // the cluster's threads would keep the JVM alive
    }
  }

  static void stream(File orders) throws Exception {
    attemptStarted.acquire();
    write(2);
    checkpointAt(3);
    attemptStarted.acquire();
    checkpointAt(3);
    attemptStarted.acquire();
    write(3);
    checkpointAt(4);
    while (!new File(orders, "idle").delete()) {
      if (new File(orders, "late").delete()) {
        write(2);
      }
      write(4);
      checkpointAt(4);
      Thread.sleep(1000);
    }
    Thread.sleep(Long.MAX_VALUE);
  }

  /** Writes the rows 100 * hour + 1, 2 and 3. */
  static void write(int hour) throws InterruptedException {
    emit(out -> {
      for (int row = 1; row <= 3; row++) {
        out.collectWithTimestamp(Row.of(100 * hour + row, "0" + hour), tenPast(hour));
      }
    });
  }

  /** Moves the watermark into that hour, and completes a checkpoint. */
  static void checkpointAt(int hour) throws InterruptedException {
    emit(out -> out.emitWatermark(new Watermark(tenPast(hour))));
    while (true) {
      try {
        cluster.triggerCheckpoint(job).get();
        return;
      } catch (ExecutionException notAllTasksRunYet) {
        Thread.sleep(100);
      }
    }
  }

  static long tenPast(int hour) {
    return MIDNIGHT + TimeUnit.MINUTES.toMillis(60 * hour + 10);
  }

  static void emit(Consumer<SourceFunction.SourceContext<Row>> step) throws InterruptedException {
    toEmit.put(step);
    emitted.acquire();
  }

  static void submit(String database, String table) throws Exception {
    Configuration conf = new Configuration();
    conf.setString("parallelism.default", "1");
    conf.setString("execution.checkpointing.interval", "1 d");
    conf.setString("execution.checkpointing.min-pause", "1 d");
    conf.setString("restart-strategy.type", "fixed-delay");
    conf.setString("restart-strategy.fixed-delay.attempts", "2");
    conf.setString("restart-strategy.fixed-delay.delay", "100 ms");
    conf.setString("pekko.ask.timeout", "5 min");
    conf.setString("heartbeat.timeout", "300000");
    conf.setString("rest.bind-address", "127.0.0.1");
    conf.setString("rest.bind-port", "0");
    conf.setString("jobmanager.bind-host", "127.0.0.1");
    conf.setString("taskmanager.bind-host", "127.0.0.1");

    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment(conf);
    StreamTableEnvironment tables = StreamTableEnvironment.create(env);
    tables.registerCatalog("hive", new HiveCatalog("hive", database, System.getenv("HIVE_CONF_DIR")));
    tables.createTemporaryView(
        "plays",
        env.addSource(new Source(), Types.ROW_NAMED(new String[] {"id", "hr"}, Types.INT, Types.STRING)),
        Schema.newBuilder()
            .columnByMetadata("rowtime", "TIMESTAMP_LTZ(3)")
            .watermark("rowtime", "SOURCE_WATERMARK()")
            .build());
    tables.createStatementSet()
        .addInsertSql("INSERT INTO hive." + database + "." + table + " SELECT id, '2020-08-29', hr FROM plays")
        .attachAsDataStream();

    cluster = new MiniCluster(
        new MiniClusterConfiguration.Builder().setConfiguration(conf).setNumSlotsPerTaskManager(2).build());
    cluster.start();
    job = cluster.submitJob(env.getStreamGraph().getJobGraph()).get().getJobID();
    cluster.requestJobResult(job).thenAccept(result -> {
      result.getSerializedThrowable().ifPresent(Throwable::printStackTrace);
      Runtime.getRuntime().halt(1);
    });
  }

  /** Emits what the main thread asks for. */
  public static class Source implements SourceFunction<Row> {
    private volatile boolean cancelled;

    @Override
    public void run(SourceContext<Row> out) throws InterruptedException {
      attemptStarted.release();
      while (!cancelled) {
        Consumer<SourceContext<Row>> step = toEmit.poll(50, TimeUnit.MILLISECONDS);
        if (step != null) {
          synchronized (out.getCheckpointLock()) {
            step.accept(out);
          }
          emitted.release();
        }
      }
    }

    @Override
    public void cancel() {
      cancelled = true;
    }
  }

  /** Stands first among the table's commit policies, and fails as an unreachable metastore would. */
  public static class Outage implements PartitionCommitPolicy {
    @Override
    public void commit(Context context) throws java.io.IOException {
      if (failuresLeft.getAndDecrement() > 0) {
        System.err.println("outage while committing " + context.partitionValues());
        throw new java.io.IOException("no answer");
      }
    }
  }
}
