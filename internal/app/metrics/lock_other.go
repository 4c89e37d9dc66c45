//go:build !unix

package metrics

func lockDirectory(string) (unlock func()) { return func() {} }
