package hdfsscan

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/hivereconcile/hive-reconcile/internal/client/pool"
	"github.com/hivereconcile/hive-reconcile/internal/client/sitefiles"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

var (
	errMalformed    = errors.New("the reply is not Hadoop RPC: is this the NameNode's RPC port?")
	errNotDirectory = errors.New("not a directory")
)

// unavailable marks a failure that is not about one path, and that a prompt retry will not mend.
type unavailable struct{ error }

func (u unavailable) Unwrap() error { return u.error }

func (unavailable) Is(target error) bool { return target == reconcile.ErrUnavailable }

// explainer returns a function that adds the settings which we ignore to an error. It looks for them
// once, since every partition of a table may fail in the same way.
func explainer(site *sitefiles.Site) func(error) error {
	ignored := sync.OnceValue(func() string { return site.Explain(sitefiles.HDFS, errors.New("")).Error() })
	return func(err error) error {
		if err == nil || errors.Is(err, reconcile.ErrUnsupportedStorage) {
			return err
		}
		return fmt.Errorf("%w%s", err, ignored())
	}
}

// exception is a NameNode's answer that a call failed.
type exception struct {
	class  string // without its package
	text   string // without the stack trace
	fatal  bool   // the NameNode has closed the connection
	routed bool   // it came from a Router
}

func newException(class, text string, fatal bool) *exception {
	text, _, _ = strings.Cut(text, "\n")
	return &exception{class: class[strings.LastIndexByte(class, '.')+1:], text: strings.TrimSpace(text), fatal: fatal}
}

func isException(err error) bool {
	_, ok := errors.AsType[*exception](err)
	return ok
}

func hasClass(err error, class string) bool {
	e, ok := errors.AsType[*exception](err)
	return ok && e.class == class
}

func (e *exception) Error() string {
	switch {
	case e.fromSubcluster():
		return errSubcluster.Error() + ": " + e.text
	case e.class == "StandbyException" && (e.routed || e.busy()):
		return e.text
	case strings.Contains(e.text, "is not allowed to impersonate"), strings.HasPrefix(e.text, "Unauthorized connection for super-user"):
		return e.text + ": unset HADOOP_PROXY_USER, or allow it by hadoop.proxyuser.<user>.hosts and .users on the NameNode"
	case e.safeMode():
		return "the NameNode is in safe mode and takes no changes: run again when it has left it"
	case e.class == "StandbyException":
		return "it is a standby"
	case strings.HasPrefix(e.text, "SIMPLE authentication is not enabled"):
		return "it requires Kerberos: point HADOOP_CONF_DIR at the cluster's site files, which set hadoop.security.authentication to kerberos"
	case e.class == "AccessControlException":
		return e.text
	}
	return e.text + " (" + e.class + ")"
}

func (e *exception) Is(target error) bool {
	if e.safeMode() {
		return target == reconcile.ErrUnavailable
	}
	if e.fromSubcluster() {
		return target == errSubcluster
	}
	switch e.class {
	case "FileNotFoundException":
		return target == fs.ErrNotExist && !e.fatal
	case "FileAlreadyExistsException", "AlreadyBeingCreatedException":
		return target == fs.ErrExist
	case "AccessControlException":
		return target == fs.ErrPermission
	}
	return false
}

// safeMode also knows the form that an HA NameNode gives it while starting.
func (e *exception) safeMode() bool {
	return e.class == "SafeModeException" || e.class == "RetriableException" && strings.Contains(e.text, "safe mode")
}

// fault says whether the NameNode has asked us to try again, there or at another.
func (e *exception) fault() pool.Fault {
	switch {
	case e.fromSubcluster():
		return pool.Answered
	case e.busy():
		return pool.Busy
	case e.class == "StandbyException", e.class == "ObserverRetryOnActiveException":
		return pool.Standby
	case e.class == "RetriableException" && !e.safeMode():
		return pool.Busy
	case e.fatal:
		return pool.Broken
	}
	return pool.Answered
}

// busy knows the back-off of a full call queue and of an overloaded Router, which may both come as a standby's exception.
func (e *exception) busy() bool {
	asksAgain := e.class == "StandbyException" || e.class == "RetriableException"
	return asksAgain && (strings.Contains(e.text, "Server too busy") || strings.Contains(e.text, " is overloaded"))
}

// fromSubcluster reports whether a Router that is itself well could not reach a NameNode. Other paths may still work.
func (e *exception) fromSubcluster() bool {
	if !e.routed || e.fatal || e.busy() || e.safeMode() {
		return false
	}
	switch e.class {
	case "StandbyException":
		return !strings.Contains(e.text, "is in safe mode and cannot handle")
	case "RetriableException", "NoNamenodesAvailableException", "ConnectException", "ConnectTimeoutException":
		return true
	}
	return false
}
