//go:build slow

package packages_test

import (
	"encoding/json"
	"os"
	"testing"
)

// With no index, pip fails where it would otherwise fetch another Airflow. It installs the last commit.
func TestTheProviderInstallsFromAGitURLAndUpgradesNothing(t *testing.T) {
	const sitePackages = `import sysconfig; print(sysconfig.get_path("purelib"))`
	for _, release := range releases() {
		t.Run(release, func(t *testing.T) {
			// A new environment sees the packages of the shared one, which must stay as it is.
			shared, dir := virtualEnvironment(t, release)+"/bin/python", t.TempDir()
			run(t, dir, nil, shared, "-m", "venv", "--without-pip", "venv")
			python := dir + "/venv/bin/python"
			link := run(t, dir, nil, python, "-c", sitePackages) + "/shared.pth"
			must(t, os.WriteFile(link, []byte(run(t, dir, nil, shared, "-c", sitePackages)), 0o644))

			run(t, dir, nil, python, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--report", "report.json",
				"git+file://"+inCheckout(t, ".")+"#subdirectory=airflow")
			var report struct {
				Install []struct{ Metadata struct{ Name string } }
			}
			must(t, json.Unmarshal([]byte(read(t, dir+"/report.json")), &report))
			if len(report.Install) != 1 || report.Install[0].Metadata.Name != "airflow-provider-reconcile" {
				t.Errorf("pip installed %v, want only the provider", report.Install)
			}
			run(t, dir, []string{"AIRFLOW_HOME=" + dir}, python, "-c", "import airflow_provider_reconcile.sensors")
		})
	}
}
