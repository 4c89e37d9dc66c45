package testcluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Tuning is what a caller may change about any Java program.
type Tuning struct {
	Site     Site     // settings for this program only, over the cluster's
	JVM      []string // options after the defaults, so they win: "-Xmx4g"
	Env      []string
	Jars     []string // after the distribution's
	FullJIT  bool     // for benchmarks: slower to start, faster once warm
	LogLevel string   // default WARN
}

// over returns t laid over a server's defaults.
func (t Tuning) over(defaults Tuning) Tuning {
	t.Site = defaults.Site.With(t.Site)
	t.JVM = slices.Concat(defaults.JVM, t.JVM)
	t.Env = slices.Concat(defaults.Env, t.Env)
	t.Jars = slices.Concat(defaults.Jars, t.Jars)
	return t
}

// Java describes a Java program. It runs in the folder Name of the cluster's, with its site files in conf/ there.
type Java struct {
	Name         string
	Distribution Distribution
	ClassPath    []string // before the distribution's jars
	Main         string
	Args         []string
	User         string // HADOOP_USER_NAME
	Tuning
}

// Command prepares the program's folder and returns the command that runs it.
func (c *Cluster) Command(ctx context.Context, j Java) (*exec.Cmd, error) {
	jars, err := j.Distribution.ClassPath(ctx)
	if err != nil {
		return nil, err
	}
	javaHome, err := JavaHome(ctx, j.Distribution.Java)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(c.Dir, j.Name)
	conf := filepath.Join(dir, "conf")
	if err := c.writeJavaConf(conf, j); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(javaHome, "bin", "java"), slices.Concat(j.options(dir), []string{j.Main}, j.Args)...)
	cmd.Dir = dir
	// Nothing is inherited, so that the machine's own Hadoop settings cannot point a test at a real cluster.
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "LC_ALL=C.UTF-8", "JAVA_HOME=" + javaHome,
		"HADOOP_HOME=" + dir, "HADOOP_CONF_DIR=" + conf, "HIVE_CONF_DIR=" + conf,
		"CLASSPATH=" + strings.Join(slices.Concat([]string{conf}, j.ClassPath, jars, j.Jars), ":"),
	}, j.Env...)
	return cmd, nil
}

// RunJava runs the program to its end and returns its standard output.
func (c *Cluster) RunJava(ctx context.Context, j Java) (string, error) {
	cmd, err := c.Command(ctx, j)
	if err != nil {
		return "", err
	}
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err = runGuarded(cmd)
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", j.Name, err, lastLines(stderr.String(), 60))
	}
	return stdout.String(), err
}

func (j Java) options(dir string) []string {
	options := []string{
		"-Xms128m", "-Xmx1g", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xshare:auto", "-XX:MetaspaceSize=256m",
		"-Djava.net.preferIPv4Stack=true", "-Djava.security.egd=file:/dev/./urandom",
		"-Dfile.encoding=UTF-8", "-Duser.timezone=UTC", "-Duser.home=" + dir, "-Djava.io.tmpdir=" + filepath.Join(dir, "tmp"),
		"-Dlog4j.configurationFile=" + filepath.Join(dir, "conf", "log4j2.properties"),
	}
	if j.User != "" {
		// Not the variable of that name, which Hive would take for the user of every session.
		options = append(options, "-DHADOOP_USER_NAME="+j.User)
	}
	if !j.FullJIT {
		options = append(options, shortLived()...)
	}
	if j.Distribution.Java > 8 {
		for _, pkg := range strings.Fields(`java.lang java.lang.invoke java.lang.reflect java.io java.net java.nio java.time
			java.util java.util.concurrent java.util.concurrent.atomic java.util.regex sun.nio.ch sun.nio.cs
			sun.security.action sun.util.calendar`) {
			options = append(options, "--add-opens=java.base/"+pkg+"=ALL-UNNAMED")
		}
	}
	return append(options, j.JVM...)
}

// shortLived returns the options that spare the most work in a JVM that runs for minutes.
func shortLived() []string {
	options := []string{"-XX:TieredStopAtLevel=1", "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"}
	if runtime.GOOS == "linux" {
		options = append(options, "-XX:+UseTransparentHugePages")
	}
	return options
}

const log4j1 = `log4j.rootLogger=%s,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%%d %%p %%c{2}: %%m%%n
`

const log4j2 = `rootLogger.level=%s
rootLogger.appenderRef.console.ref=console
appender.console.type=Console
appender.console.name=console
appender.console.target=SYSTEM_ERR
appender.console.layout.type=PatternLayout
appender.console.layout.pattern=%%d %%p %%c{2}: %%m%%n
`

func (c *Cluster) writeJavaConf(conf string, j Java) error {
	if err := c.Site().With(j.Site).Write(conf); err != nil {
		return err
	}
	level := j.LogLevel
	if level == "" {
		level = "WARN"
	}
	for file, format := range map[string]string{
		"log4j.properties": log4j1, "hive-log4j.properties": log4j1,
		"log4j2.properties": log4j2, "hive-log4j2.properties": log4j2,
	} {
		if err := os.WriteFile(filepath.Join(conf, file), fmt.Appendf(nil, format, level), 0o644); err != nil {
			return err
		}
	}
	// The jars lack the servers' web pages, but the servers start if the folders are on the class path.
	for _, dir := range strings.Fields("../tmp webapps/hdfs webapps/datanode webapps/journal webapps/static") {
		if err := os.MkdirAll(filepath.Join(conf, dir), 0o755); err != nil {
			return err
		}
	}
	return nil
}
