//go:build slow

package packages_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

type pod struct {
	Security struct {
		Group string `yaml:"fsGroup"`
	} `yaml:"securityContext"`
	Containers []struct {
		Args     []string
		Security struct {
			ReadOnlyRoot bool `yaml:"readOnlyRootFilesystem"`
		} `yaml:"securityContext"`
		Mounts []struct {
			Name     string
			ReadOnly bool   `yaml:"readOnly"`
			Path     string `yaml:"mountPath"`
		} `yaml:"volumeMounts"`
	}
	Volumes []struct {
		Name      string
		ConfigMap struct{ Name string } `yaml:"configMap"`
		Secret    struct {
			Name string `yaml:"secretName"`
		}
		Claim struct {
			Name string `yaml:"claimName"`
		} `yaml:"persistentVolumeClaim"`
	}
}

type cronJob struct {
	Spec struct {
		Job struct {
			Spec struct {
				Mode        string `yaml:"completionMode"`
				Completions int
				Template    struct{ Spec pod }
			}
		} `yaml:"jobTemplate"`
	}
}

// checkCronJob runs the command of each of the job's pods.
func checkCronJob(t *testing.T, file string) {
	var configMap struct {
		Metadata struct{ Name string }
		Data     map[string]string
	}
	var claim struct {
		Metadata struct{ Name string }
		Spec     struct {
			Modes []string `yaml:"accessModes"`
		}
	}
	var cron cronJob
	documents := yaml.NewDecoder(strings.NewReader(read(t, file)))
	must(t, documents.Decode(&configMap))
	must(t, documents.Decode(&claim))
	must(t, documents.Decode(&cron))
	job := cron.Spec.Job.Spec
	if job.Mode != "Indexed" {
		t.Fatalf("the pods of a job of the mode %q have no index", job.Mode)
	}

	c := testcluster.Shared(t)
	db, yesterday := c.Database(t), daysAgo(1)
	var tables []testcluster.Table
	var want []string
	for i := range 8 {
		tables = append(tables, brokenTable(t, c, db, fmt.Sprint("t", i), yesterday))
		want = append(want, tables[i].String())
	}
	container := job.Template.Spec.Containers[0]
	if !container.Security.ReadOnlyRoot {
		t.Error("the root file system is not read-only")
	}
	group := job.Template.Spec.Security.Group
	if !strings.Contains(read(t, inCheckout(t, "Dockerfile")), "\nUSER "+group+":"+group+"\n") {
		t.Errorf("the volume's group %q is not that of the image's user", group)
	}
	// Site files can hold passwords, so the pods get them only from the Secret that the file's comment creates.
	volumes := map[string]string{}
	for _, volume := range job.Template.Spec.Volumes {
		switch {
		case volume.ConfigMap.Name == configMap.Metadata.Name && len(configMap.Data) == 1:
			volumes[volume.Name] = filepath.Dir(settingsFor(t, db, configMap.Data["reconcile.yaml"]))
		case volume.Claim.Name == claim.Metadata.Name && slices.Contains(claim.Spec.Modes, "ReadWriteMany"):
			volumes[volume.Name] = t.TempDir()
		case strings.Contains(read(t, file), "kubectl create secret generic "+volume.Secret.Name+" --from-file"):
			volumes[volume.Name] = c.ConfDir()
		default:
			t.Fatalf("the volume %s is not the settings, the Secret of site files or a claim for all pods", volume.Name)
		}
	}
	if got := runPods(t, job.Template.Spec, job.Completions, volumes); !slices.Equal(got, want) {
		t.Errorf("the pods took %q, want each of %q once", got, want)
	}
	for _, table := range tables {
		wantPartitions(t, c, table, yesterday)
		c.DropPartition(t, table, strings.TrimPrefix(yesterday, "dt="))
	}
	runPods(t, job.Template.Spec, job.Completions, volumes)
	for _, table := range tables {
		wantPartitions(t, c, table)
	}
}

// runPods runs the job once, with a directory for each volume, and returns the tables that its pods took.
func runPods(t *testing.T, spec pod, count int, volumes map[string]string) (tables []string) {
	t.Helper()
	container := spec.Containers[0]
	for index := range count {
		oldNew := []string{"$(JOB_COMPLETION_INDEX)", strconv.Itoa(index)}
		for _, mount := range container.Mounts {
			if mount.ReadOnly && slices.Contains(container.Args, "--state-dir="+mount.Path) {
				t.Errorf("%s is mounted read-only", mount.Path)
			}
			oldNew = append(oldNew, mount.Path, volumes[mount.Name])
		}
		var args []string
		for _, arg := range container.Args {
			args = append(args, strings.NewReplacer(oldNew...).Replace(arg))
		}
		if strings.Contains(strings.Join(args, " "), "=/var/") {
			t.Fatalf("%q writes outside the pod's volumes", args)
		}
		// Only the volumes outlast a pod.
		result := testcluster.RunBinary(t, []string{"HOME=" + t.TempDir()}, args...)
		succeeds(t, result)
		var report struct{ Tables []struct{ Table string } }
		must(t, json.Unmarshal([]byte(result.Stdout), &report))
		for _, table := range report.Tables {
			tables = append(tables, table.Table)
		}
	}
	slices.Sort(tables)
	return tables
}
