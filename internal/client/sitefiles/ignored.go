package sitefiles

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
)

// Service is a set of servers that a setting bears on.
type Service int

// The services.
const (
	HDFS Service = 1 << iota
	Metastore
)

// Ignored is something that Hadoop's or Hive's own client would heed, and we do not. It holds no secret.
type Ignored struct {
	Name string
	// Source is the site file or the variable that holds it, if one does.
	Source  string
	Effect  string
	Service Service
}

func (i Ignored) String() string {
	if i.Source == "" {
		return fmt.Sprintf("%s is ignored: %s", i.Name, i.Effect)
	}
	return fmt.Sprintf("%s in %s is ignored: %s", i.Name, i.Source, i.Effect)
}

// unhonoured is a property that changes who we are or whom we reach.
type unhonoured struct {
	// name and usual are regular expressions. A usual value asks for what we do anyway.
	name, usual string
	service     Service
	effect      string
}

var unhonouredProperties = []unhonoured{
	{`hadoop\.token\.files|hadoop\.tokens`, ``, HDFS | Metastore, noTokens},
	{`hadoop\.security\.credential\.provider\.path`, ``, Metastore, "no password is read from a credential store; use --password-file or --ca-file"},
	{`hadoop\.security\.dns\.(interface|nameserver)`, `default`, HDFS | Metastore, "host names come from the system's resolver"},
	{`hadoop\.rpc\.socket\.factory\.class\..*`, `.*\.StandardSocketFactory`, HDFS, "connections are direct, through no SOCKS proxy"},
	{`hadoop\.security\.saslproperties\.resolver\.class`, `.*\.SaslPropertiesResolver`, HDFS, "only hadoop.rpc.protection sets the protection"},
	{`dfs\.client\.failover\.proxy\.provider\..*`, `.*\.(ConfiguredFailover|RequestHedging|ObserverRead|RouterObserverRead|RouterObserverReadConfiguredFailover)ProxyProvider`,
		HDFS, "NameNodes are taken from dfs.ha.namenodes, and tried in turn"},
	{`dfs\.client\.failover\.resolver\.impl.*`, `.*\.DNSDomainNameResolver`, HDFS, "NameNodes are looked up in DNS"},
	{`fs\.viewfs\.mounttable\.path`, ``, HDFS, "the mount table is read from the site files only"},
	{`fs\.hdfs\.impl`, `.*\.(DistributedFileSystem|View\w+)`, HDFS, "hdfs:// goes straight to a NameNode"},
	{`(hive\.)?metastore\.uri\.resolver`, ``, Metastore, "the URIs are used as they stand; give the real ones with --metastore"},
	{`hive\.metastore\.client\.(factory\.)?class|hive\.imetastoreclient\.factory\.class|metastore\.client\.impl`,
		`.*\.(Session|Thrift)?HiveMetaStoreClient(Factory)?`, Metastore, "the catalog is a Thrift metastore; for AWS Glue, use --glue"},
	{`(hive\.)?metastore\.token\.signature`, ``, Metastore, noTokens},
	{`(hive\.)?metastore\.execute\.setugi`, `true`, Metastore, "a metastore with no authentication is always told our user"},
}

var unhonouredVariables = []Ignored{
	{"HADOOP_TOKEN_FILE_LOCATION", "", noTokens, HDFS | Metastore},
	{"HADOOP_TOKEN", "", noTokens, HDFS | Metastore},
	{"KRB5PRINCIPAL", "", "name the principal with --principal", HDFS | Metastore},
	{"KRB5KEYTAB", "", "name the keytab with --keytab", HDFS | Metastore},
}

const noTokens = "delegation tokens are not used; log in with kinit or --keytab"

// javaOption finds the JVM's properties that stand in for a variable or for krb5.conf.
var javaOption = regexp.MustCompile(`-D(java\.security\.(?:krb5\.\w+|auth\.login\.config)|HADOOP_USER_NAME|HADOOP_PROXY_USER|socksProxyHost)=`)

// Unhonoured lists the settings, variables and files that could change who we are or whom we reach, and that we ignore.
func (s *Site) Unhonoured() []Ignored {
	found := slices.Clone(s.skipped)
	keys := slices.Sorted(maps.Keys(s.values))
	for _, u := range unhonouredProperties {
		name, usual := whole(u.name), whole(u.usual)
		for _, key := range keys {
			if name.MatchString(key) && !usual.MatchString(s.Get(key)) {
				found = append(found, Ignored{key, s.source[key], u.effect, u.service})
			}
		}
	}
	for _, variable := range unhonouredVariables {
		if os.Getenv(variable.Name) != "" {
			found = append(found, variable)
		}
	}
	for _, variable := range []string{"HADOOP_OPTS", "HADOOP_CLIENT_OPTS"} {
		for _, match := range javaOption.FindAllStringSubmatch(os.Getenv(variable), -1) {
			found = append(found, Ignored{match[1], variable, "there is no JVM; use KRB5_CONFIG, --user or --keytab", HDFS | Metastore})
		}
	}
	return found
}

// whole also matches "", which is no value.
func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)^(?:|` + pattern + `)$`) }

// Explain adds what we ignore to an error of finding, reaching or logging in to a service.
func (s *Site) Explain(service Service, err error) error {
	if err == nil {
		return nil
	}
	for _, ignored := range s.Unhonoured() {
		if ignored.Service&service != 0 {
			err = fmt.Errorf("%w (%s)", err, ignored)
		}
	}
	return err
}
