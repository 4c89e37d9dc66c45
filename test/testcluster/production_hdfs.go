package testcluster

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"
	krbclient "github.com/jcmturner/gokrb5/v8/client"
	krbconfig "github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"golang.org/x/sync/errgroup"
)

var nameNodeNames = []string{"nn1", "nn2", ArchiveService}

const transferProtection = "dfs.data.transfer.protection"

// NameNodeKey is the property that holds the address of one of Production.NameNodes.
func NameNodeKey(name string) string {
	if name == ArchiveService {
		return "dfs.namenode.rpc-address." + name
	}
	return "dfs.namenode.rpc-address." + HAService + "." + name
}

func (p *Production) planFederation(context.Context) error {
	settings := Settings{
		transferProtection:                                "privacy",
		"dfs.replication":                                 "1",
		"dfs.nameservices":                                HAService + "," + ArchiveService,
		"dfs.ha.namenodes." + HAService:                   "nn1,nn2",
		"dfs.namenode.kerberos.principal":                 servicePrincipal("hdfs"),
		"dfs.namenode.http-address." + HAService + ".nn1": FreeAddr(),
		"dfs.namenode.http-address." + HAService + ".nn2": FreeAddr(),
	}
	for _, name := range nameNodeNames {
		settings[NameNodeKey(name)] = named(FreeAddr())
	}
	for _, service := range []string{HAService, ArchiveService} {
		// Without it, Java's clients take the name for a host.
		settings["dfs.client.failover.proxy.provider."+service] = "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
	}
	p.ArchiveByProtection = map[string]string{}
	for level := range strings.SplitSeq(anyProtection, ",") {
		p.ArchiveByProtection[level] = named(FreeAddr())
	}
	p.FS, p.NameNodeAddr = "hdfs://"+HAService, settings[NameNodeKey("nn1")]
	p.Archive = &Cluster{FS: "hdfs://" + ArchiveService, NameNodeAddr: settings[NameNodeKey(ArchiveService)]}
	p.onClose(p.Archive.Close)
	p.DialHDFS, p.Archive.DialHDFS = p.dialKerberized(p.NameNodeAddr), p.dialKerberized(p.Archive.NameNodeAddr)
	const link = "fs.viewfs.mounttable." + MountTable + ".link."
	return p.Configure(Site{
		HDFSSite: settings,
		CoreSite: {"fs.defaultFS": p.FS, link + "/live": p.URI("/data"), link + "/old": p.Archive.URI("/data")},
	})
}

// dialKerberized uses the HDFS library's own Kerberos code, which the product does not.
func (p *Production) dialKerberized(addr string) func(user string) (*hdfs.Client, error) {
	return func(user string) (*hdfs.Client, error) {
		conf, err := krbconfig.Load(p.krb5Conf())
		if err != nil {
			return nil, err
		}
		keys, err := keytab.Load(p.KDC.Keytab(user))
		if err != nil {
			return nil, err
		}
		options := hdfs.ClientOptions{
			Addresses:                    []string{addr},
			KerberosClient:               krbclient.NewWithKeytab(user, Realm, keys, conf, krbclient.DisablePAFXFAST(true)),
			KerberosServicePrincipleName: "hdfs/localhost",
		}
		if p.Site()[HDFSSite][transferProtection] != "" {
			options.DataTransferProtection = hdfs.DataTransferProtectionAuthentication // or more, if the DataNode asks
		}
		return hdfs.NewClient(options)
	}
}

// secured turns an HDFS server's program into one that logs in from its keytab.
func (p *Production) secured(program Java, site Site) Java {
	program.User = ""
	program.Tuning = p.kerberized(site.With(Site{HDFSSite: {
		"dfs.namenode.keytab.file":                  p.KDC.Keytab("hdfs/localhost"),
		"dfs.datanode.keytab.file":                  p.KDC.Keytab("hdfs/localhost"),
		"dfs.datanode.kerberos.principal":           servicePrincipal("hdfs"),
		"dfs.web.authentication.kerberos.keytab":    p.KDC.Keytab("HTTP/localhost"),
		"dfs.web.authentication.kerberos.principal": servicePrincipal("HTTP"),
		"dfs.block.access.token.enable":             "true",
		"ignore.secure.ports.for.testing":           "true", // or the DataNode would need root
	}})).over(program.Tuning)
	return program
}

func (p *Production) nameNodeProgram(name string) Java {
	settings := Settings{
		"dfs.nameservice.id": HAService, "dfs.ha.namenode.id": name, "dfs.ha.standby.checkpoints": "false",
		"dfs.namenode.shared.edits.dir": "file://" + filepath.Join(p.Dir, "shared-edits"),
		"dfs.ls.limit":                  "10", // so that small directories take several pages
	}
	if name == ArchiveService {
		settings = p.archiveSettings()
	}
	// A standby must not keep calling an active NameNode that has been killed.
	return p.secured(p.NameNodeProgram(name, HDFSOptions{}), Site{HDFSSite: settings, CoreSite: {"ipc.client.connect.max.retries": "1"}})
}

func (p *Production) archiveSettings() Settings {
	settings := Settings{
		"dfs.nameservice.id":                            ArchiveService,
		"hadoop.security.saslproperties.resolver.class": "org.apache.hadoop.security.IngressPortBasedResolver",
	}
	var ports []string
	for level, addr := range p.ArchiveByProtection {
		ports = append(ports, Port(addr))
		settings["ingress.port.sasl.prop."+Port(addr)] = level
	}
	settings["dfs.namenode.rpc-address.auxiliary-ports"] = strings.Join(ports, ",")
	settings["ingress.port.sasl.configured.ports"] = strings.Join(ports, ",")
	return settings
}

func (p *Production) startFederation(ctx context.Context) error {
	if err := p.formatFederation(ctx); err != nil {
		return err
	}
	servers := make([]*Server, len(nameNodeNames))
	group, groupCtx := errgroup.WithContext(ctx)
	for i, name := range nameNodeNames {
		group.Go(func() (err error) {
			addr := p.Site()[HDFSSite][NameNodeKey(name)]
			if servers[i], err = p.Launch(groupCtx, p.nameNodeProgram(name), Listening(addr)); err == nil {
				servers[i].Addr = addr
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	p.NameNodes = map[string]*Server{}
	for _, server := range servers {
		p.NameNodes[server.Name] = server
	}
	group, groupCtx = errgroup.WithContext(ctx)
	group.Go(func() error { return p.activateFirst(groupCtx) })
	group.Go(func() (err error) {
		p.DataNode, err = p.Launch(groupCtx, p.secured(p.dataNodeProgram("datanode", HDFSOptions{}), nil), p.hasStorage)
		return err
	})
	return group.Wait()
}

func (p *Production) formatFederation(ctx context.Context) error {
	group, groupCtx := errgroup.WithContext(ctx)
	for _, name := range []string{"nn1", ArchiveService} {
		format := p.nameNodeProgram(name)
		format.Args = []string{"-format", "-clusterid", "production", "-nonInteractive"}
		group.Go(func() error {
			_, err := p.RunJava(groupCtx, format)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := os.CopyFS(filepath.Join(p.Dir, "nn2", "data"), os.DirFS(filepath.Join(p.Dir, "nn1", "data"))); err != nil {
		return err
	}
	return p.KDC.Kinit(ctx, Superuser, p.superuserCache(), 24*time.Hour)
}

// activateFirst is patient, because a NameNode listens a little before it has started.
func (p *Production) activateFirst(ctx context.Context) (err error) {
	for range 5 {
		if err = p.HAAdmin(ctx, "-transitionToActive", "--forceactive", "nn1"); err == nil {
			break
		}
	}
	return err
}

func (p *Production) hasStorage(context.Context) error {
	for _, check := range []func() error{p.MakeSharedDirs, p.Archive.MakeSharedDirs, p.hasDataNode, p.Archive.hasDataNode} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// ProtectTransfer restarts the DataNode with another dfs.data.transfer.protection. It begins with "privacy".
func (p *Production) ProtectTransfer(t T, level string) {
	t.Helper()
	probe, services := "/tmp/"+uniqueName("probe"), []*Cluster{p.Cluster, p.Archive}
	for _, service := range services {
		service.WriteFile(t, probe, []byte("1\n"), time.Time{})
	}
	site := filepath.Join(p.Dir, p.DataNode.Name, "conf", HDFSSite)
	text, err := os.ReadFile(site)
	must(t, err)
	setting := regexp.MustCompile(`(` + transferProtection + `</name>\s*<value>)\w+`)
	must(t, os.WriteFile(site, setting.ReplaceAll(text, []byte("${1}"+level)), 0o644))
	must(t, p.DataNode.Restart(context.Background()))
	for _, service := range services {
		must(t, p.DataNode.Await(context.Background(), func(context.Context) error {
			_, err := service.HDFS(t, User).ReadFile(probe)
			return err
		}))
	}
}

func (p *Production) superuserCache() string { return filepath.Join(p.Dir, "superuser.cache") }

// HAAdmin runs Hadoop's haadmin on HAService, as in HAAdmin(ctx, "-failover", "nn1", "nn2").
func (p *Production) HAAdmin(ctx context.Context, args ...string) error {
	return p.administer(ctx, "DFSHAAdmin", append([]string{"-ns", HAService}, args...))
}

// SafeMode has ArchiveService "enter" or "leave" safe mode.
func (p *Production) SafeMode(ctx context.Context, action string) error {
	return p.administer(ctx, "DFSAdmin", []string{"-fs", "hdfs://" + p.Archive.NameNodeAddr, "-safemode", action})
}

func (p *Production) administer(ctx context.Context, tool string, args []string) error {
	tuning := p.kerberized(Site{HDFSSite: {"dfs.ha.fencing.methods": "shell(true)"}})
	tuning.Env = []string{"KRB5CCNAME=" + p.superuserCache()}
	_, err := p.RunJava(ctx, Java{Name: uniqueName(tool), Distribution: Hadoop3, Main: "org.apache.hadoop.hdfs.tools." + tool, Args: args, Tuning: tuning})
	return err
}
