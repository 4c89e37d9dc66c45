// Package hadoopuser says who Hadoop's own clients would say they are.
package hadoopuser

import (
	"os"
	"os/user"
)

// Default is $HADOOP_USER_NAME, or else this process's user. It is "" if that has no name.
func Default() string {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name
	}
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return os.Getenv("USER")
}

// Proxy is $HADOOP_PROXY_USER: the user to act for once logged in, or "".
func Proxy() string { return os.Getenv("HADOOP_PROXY_USER") }
