import java.util.concurrent.Semaphore;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.spark.TaskContext;
import org.apache.spark.internal.io.FileCommitProtocol.TaskCommitMessage;
import org.apache.spark.sql.execution.datasources.SQLHadoopMapReduceCommitProtocol;

/** Spark's own commit protocol, but a job of two tasks fails after the first has committed. */
public class Failing extends SQLHadoopMapReduceCommitProtocol {
  static final Semaphore firstCommitted = new Semaphore(0);

  public Failing(String jobId, String path, boolean dynamicOverwrite) {
    super(jobId, path, dynamicOverwrite);
  }

  @Override
  public TaskCommitMessage commitTask(TaskAttemptContext task) {
    if (TaskContext.getPartitionId() > 0) {
      firstCommitted.acquireUninterruptibly();
      throw new IllegalStateException("the second task fails");
    }
    try {
      return super.commitTask(task);
    } finally {
      firstCommitted.release();
    }
  }

  /** Also leaves out the clean-up, as a job that is killed does. */
  public static class Killed extends Failing {
    public Killed(String jobId, String path, boolean dynamicOverwrite) {
      super(jobId, path, dynamicOverwrite);
    }

    @Override
    public void abortTask(TaskAttemptContext task) {}

    @Override
    public void abortJob(JobContext job) {}
  }
}
