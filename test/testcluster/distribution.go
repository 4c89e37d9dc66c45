package testcluster

import (
	"context"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed poms
var poms embed.FS

// A Distribution is a pinned set of jars, and the Java that runs them.
type Distribution struct {
	Name string
	Java int    // major version
	POM  string // the pom's text; empty means poms/<Name>.xml

	pyspark string // the version of pyspark whose jars these are, for what Maven cannot supply
}

// The servers that can be started. Hive4 holds a metastore, Hive40 and Spark3 a SQL server, and the other Hives both.
var (
	Hadoop3 = Distribution{Name: "hadoop-3.4", Java: 17}
	Hadoop2 = Distribution{Name: "hadoop-2.6", Java: 8}
	Hive4   = Distribution{Name: "hive-4.1", Java: 17}
	Hive40  = Distribution{Name: "hive-4.0", Java: 8}
	Hive3   = Distribution{Name: "hive-3.1", Java: 8}
	Hive2   = Distribution{Name: "hive-2.3", Java: 8}
	Hive1   = Distribution{Name: "hive-1.2", Java: 8}
	Spark3  = Distribution{Name: "spark-3.5", Java: 17, pyspark: "3.5.5"}
)

// Fetch downloads the servers' jars and JDKs, those of the quick tests first.
func Fetch(ctx context.Context) error {
	for _, d := range []Distribution{Hadoop3, Hive4, Hive40, Hive2, Hadoop2, Hive1, Hive3, Spark3, hadoopRouter} {
		if _, err := d.ClassPath(ctx); err != nil {
			return err
		}
		if _, err := JavaHome(ctx, d.Java); err != nil {
			return err
		}
	}
	return nil
}

func (d Distribution) pom() (string, error) {
	if d.POM != "" {
		return d.POM, nil
	}
	text, err := poms.ReadFile("poms/" + d.Name + ".xml")
	return string(text), err
}

// ClassPath lists the distribution's jars, downloading them on first use.
func (d Distribution) ClassPath(ctx context.Context) ([]string, error) {
	if d.pyspark != "" {
		return pysparkJars(ctx, d.pyspark)
	}
	pom, err := d.pom()
	if err != nil {
		return nil, err
	}
	dir, err := Cached("classpaths/"+d.Name+"-"+digest(pom), func(dir string) error { return d.resolve(ctx, pom, dir) })
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(dir, "classpath"))
	return filepath.SplitList(strings.TrimSpace(string(text))), err
}

func (d Distribution) resolve(ctx context.Context, pom, dir string) error {
	if err := os.WriteFile(filepath.Join(dir, "pom.xml"), []byte(pom), 0o644); err != nil {
		return err
	}
	javaHome, err := JavaHome(ctx, 17)
	if err != nil {
		return err
	}
	mvn, err := maven(ctx)
	if err != nil {
		return err
	}
	// Maven's local repository is not safe for two writers.
	_, err = locked("maven", func(repository string) error {
		return download(ctx, "downloading the jars of "+d.Name+" with Maven", func() *exec.Cmd {
			// --update-snapshots also makes Maven forget an earlier failure.
			cmd := exec.CommandContext(ctx, mvn, "--batch-mode", "--quiet", "--update-snapshots",
				"-Dmaven.repo.local="+repository, "-Dmaven.artifact.threads=16", "-Dmaven.wagon.rto=120000",
				"-Dmdep.outputFile=classpath", "-DincludeScope=runtime", "-DexcludeTypes=pom",
				"org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath")
			cmd.Dir = dir
			cmd.Env = append(os.Environ(), "JAVA_HOME="+javaHome,
				"MAVEN_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC "+os.Getenv("MAVEN_OPTS"))
			return cmd
		})
	})
	return err
}

func pysparkJars(ctx context.Context, version string) ([]string, error) {
	prefix, err := CondaInstall(ctx, "pyspark", version, "--no-deps")
	if err != nil {
		return nil, err
	}
	// Where a Python package lands without a Python depends on the installer.
	for _, packages := range []string{"", "site-packages", "lib/python*/site-packages"} {
		if jars, _ := filepath.Glob(filepath.Join(prefix, packages, "pyspark/jars/*.jar")); len(jars) > 0 {
			return jars, nil
		}
	}
	return nil, fmt.Errorf("pyspark's jars are not in %s", prefix)
}

// Compile builds one Java source file against the distribution, and returns the folder to add to a class path.
func (d Distribution) Compile(ctx context.Context, class, source string) (string, error) {
	jars, err := d.ClassPath(ctx)
	if err != nil {
		return "", err
	}
	javaHome, err := JavaHome(ctx, d.Java)
	if err != nil {
		return "", err
	}
	return Cached("classes/"+class+"-"+digest(append(jars, source)...), func(dir string) error {
		file := filepath.Join(dir, class+".java")
		if err := os.WriteFile(file, []byte(source), 0o644); err != nil {
			return err
		}
		cmd := exec.CommandContext(ctx, filepath.Join(javaHome, "bin", "javac"),
			"-J-XX:TieredStopAtLevel=1", "-proc:none", "-encoding", "UTF-8", "-d", dir, file)
		cmd.Env = append(os.Environ(), "CLASSPATH="+strings.Join(jars, ":"))
		return runWithProgress("compiling "+class, cmd)
	})
}
