package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

const (
	rootInode  = 16385
	firstBlock = 1 << 30
	firstStamp = 1000
)

// fillImage gives a newly formatted NameNode the tables' directories, with one file in each partition, by way of
// Hadoop's own image converter. That takes seconds where calls would take many minutes. The files have lengths and
// blocks, but no DataNode holds their bytes. Those that a run reads are left to writeFiles.
func fillImage(ctx context.Context, c *testcluster.Cluster, nameDir string, tables []table) error {
	image, text := filepath.Join(nameDir, "current", "fsimage_0000000000000000000"), filepath.Join(c.Dir, "image.xml")
	convert := func(args ...string) (string, error) {
		return c.RunJava(ctx, testcluster.Java{
			Name: "image", Distribution: testcluster.Hadoop3, Args: args,
			Main: "org.apache.hadoop.hdfs.tools.offlineImageViewer.OfflineImageViewerPB",
		})
	}
	empty, err := convert("-p", "XML", "-i", image)
	if err != nil {
		return err
	}
	tree := newNamespace()
	for _, t := range tables {
		for partition := range t.partitions() {
			directory := t.path + "/" + partition
			tree.add(directory, false)
			if !t.hasRealFile(partition) {
				tree.add(directory+"/"+fileName, true)
			}
		}
	}
	if err := tree.writeXML(text, empty); err != nil {
		return err
	}
	_, err = convert("-p", "ReverseXML", "-i", text, "-o", image)
	return errors.Join(err, os.Remove(text))
}

type inode struct {
	name     string
	isFile   bool
	children []int
}

// namespace numbers its inodes from the root, which is 0.
type namespace struct {
	inodes []inode
	byPath map[string]int
}

func newNamespace() *namespace {
	return &namespace{inodes: []inode{{}}, byPath: map[string]int{"/": 0}}
}

func (n *namespace) add(location string, isFile bool) int {
	if i, known := n.byPath[location]; known {
		return i
	}
	parent, i := n.add(path.Dir(location), false), len(n.inodes)
	n.inodes[parent].children = append(n.inodes[parent].children, i)
	n.inodes, n.byPath[location] = append(n.inodes, inode{name: path.Base(location), isFile: isFile}), i
	return i
}

// writeXML writes the text of an empty image, with our inodes in place of its own.
func (n *namespace) writeXML(file, empty string) error {
	head, rest, hasInodes := strings.Cut(empty, "<INodeSection>")
	_, rest, _ = strings.Cut(rest, "</INodeSection>")
	middle, tail, hasDirectories := strings.Cut(rest, "<INodeDirectorySection>")
	if !hasInodes || !hasDirectories {
		return fmt.Errorf("the empty image has an unknown form:\n%s", empty)
	}
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(out)
	fmt.Fprint(w, strings.Replace(head, fmt.Sprint(">", firstBlock, "<"), fmt.Sprint(">", firstBlock+len(n.inodes), "<"), 1))
	n.writeInodes(w)
	fmt.Fprint(w, middle+"<INodeDirectorySection>")
	n.writeDirectories(w)
	fmt.Fprint(w, tail)
	return errors.Join(w.Flush(), out.Close())
}

func (n *namespace) writeInodes(w *bufio.Writer) {
	fmt.Fprintf(w, "<INodeSection><lastInodeId>%d</lastInodeId><numInodes>%d</numInodes>\n", rootInode+len(n.inodes), len(n.inodes))
	for i, node := range n.inodes {
		fmt.Fprintf(w, "<inode><id>%d</id><name>%s</name><mtime>%d</mtime><permission>%s:supergroup:0755</permission>",
			rootInode+i, node.name, modified.UnixMilli(), testcluster.User)
		if node.isFile {
			fmt.Fprintf(w, "<type>FILE</type><replication>1</replication><preferredBlockSize>%d</preferredBlockSize>"+
				"<blocks><block><id>%d</id><genstamp>%d</genstamp><numBytes>%d</numBytes></block></blocks>",
				128<<20, firstBlock+i, firstStamp, fileBytes)
		} else {
			fmt.Fprint(w, "<type>DIRECTORY</type><nsquota>-1</nsquota><dsquota>-1</dsquota>")
		}
		fmt.Fprint(w, "</inode>\n")
	}
	fmt.Fprint(w, "</INodeSection>")
}

func (n *namespace) writeDirectories(w *bufio.Writer) {
	for i, node := range n.inodes {
		if len(node.children) == 0 {
			continue
		}
		// The NameNode takes them as they come, and looks names up by bisection.
		slices.SortFunc(node.children, func(a, b int) int { return strings.Compare(n.inodes[a].name, n.inodes[b].name) })
		fmt.Fprintf(w, "<directory><parent>%d</parent>", rootInode+i)
		for _, child := range node.children {
			fmt.Fprintf(w, "<child>%d</child>", rootInode+child)
		}
		fmt.Fprint(w, "</directory>\n")
	}
}
