package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
)

const secret = "s3cret"

func wantNoSecret(t *testing.T, args ...string) (output string) {
	t.Helper()
	var stdout, stderr strings.Builder
	execute(args, &stdout, &stderr)
	output = stdout.String() + stderr.String()
	if output == "" || strings.Contains(output, secret) {
		t.Errorf("%q: %s", args, output)
	}
	return output
}

func TestASlipOnTheCommandLineShowsNoSecret(t *testing.T) {
	const hook = "https://chat.invalid/" + secret
	for _, word := range []string{
		"--on-change " + hook, "--on-change chat.invalid/" + secret, "--on-change\t" + hook, "--on-change:" + hook, "--on-change" + hook,
		"--onchange " + hook, "---on-change=" + hook, "-on-change chat.invalid/" + secret, "—on-change=chat.invalid/" + secret,
		"--password " + secret, "-password " + secret, "--password-file=" + secret, "RECONCILE_PASSWORD=" + secret, " --password " + secret,
		hook, "chat.invalid/services/" + secret, "me:" + secret + "@host.invalid:9083", "--hiveserver me:" + secret + "@host.invalid",
	} {
		for _, command := range []string{"", "daemon", "hold", "version"} {
			wantNoSecret(t, append(strings.Fields(command), word)...)
		}
	}
	for _, command := range []string{"undo", "apply", "help"} {
		for _, word := range []string{hook, "--on-change " + hook, "me:" + secret + "@host.invalid"} {
			wantNoSecret(t, command, word)
		}
	}
	if output := wantNoSecret(t, "--on-change "+hook); !strings.Contains(output, "--on-change and its value are one argument") {
		t.Errorf("the cause is not named: %s", output)
	}
}

// rejecting returns the address of a server that refuses everything, and leaves the test no other to call.
func rejecting(t *testing.T) string {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	t.Chdir(t.TempDir())
	for name, value := range map[string]string{
		"HADOOP_CONF_DIR": ".", "HIVE_CONF_DIR": ".", "STATE_DIRECTORY": t.TempDir(), "RECONCILE_TABLE": "db.t",
		"RECONCILE_METASTORE": server.URL, "RECONCILE_TIMEOUT": "1s", "AWS_ENDPOINT_URL": server.URL,
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b", "AWS_REGION": "us-east-1",
	} {
		t.Setenv(name, value)
	}
	if err := os.WriteFile("core-site.xml", []byte("<configuration/>"), 0o600); err != nil {
		t.Fatal(err)
	}
	return server.Listener.Addr().String()
}

// commandWith prefers doctor, which prints every setting.
func commandWith(flag string) []string {
	root := newRootCommand(&app{})
	for _, line := range []string{"doctor", "", "daemon --validate", "status", "fix"} {
		if cmd, _, _ := root.Find(strings.Fields(line)); cmd.Flags().Lookup(flag) != nil {
			return strings.Fields(line)
		}
	}
	return []string{"undo", "report.json"}
}

func TestASecretInAnotherSettingDoesNotShow(t *testing.T) {
	address := rejecting(t)
	for _, d := range settings.Definitions() {
		slips := []string{
			"me:" + secret + "@" + address, "me:a," + secret + "/;b@" + address,
			"jdbc:hive2://" + address + "/;password=" + secret, "--on-change=http://" + address + "/" + secret,
		}
		if !slices.Contains([]string{"metastore", "on-change", "on-failure"}, d.Name) {
			slips = append(slips, "http://"+address+"/"+secret)
		}
		t.Run(d.Name, func(t *testing.T) {
			command := commandWith(d.Name)
			for _, slip := range slips {
				if d.Name == "hiveserver" && strings.HasPrefix(slip, "jdbc:") {
					continue
				}
				wantNoSecret(t, append(command, "--"+d.Name+"="+slip)...)
				if err := os.WriteFile("f.yaml", []byte(d.Name+": "+strconv.Quote(slip)), 0o600); err != nil {
					t.Fatal(err)
				}
				wantNoSecret(t, "doctor", "--config", "f.yaml")
				t.Run("variable", func(t *testing.T) {
					t.Setenv(d.Variable(), slip)
					wantNoSecret(t, command...)
				})
			}
		})
	}
}

func TestAnAWSEndpointWithAPasswordAndNoSchemeDoesNotShow(t *testing.T) {
	address := rejecting(t)
	t.Setenv("RECONCILE_METASTORE", "")
	for _, name := range []string{"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_GLUE"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, "me:"+secret+"@"+address)
			wantNoSecret(t, "--glue")
			wantNoSecret(t, "doctor", "--glue")
		})
	}
}
