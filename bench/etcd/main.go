// Command etcd measures one etcd node at dosd's job: a guarded put with a lease,
// then a delete. It is a module of its own, to keep the server out of dosd's.
//
//	etcd DIR CLIENTS SPAN    prints the operations per second
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"

	"dosd/bench/load"
)

func main() {
	var err error
	switch len(os.Args) {
	case 2:
		err = serve(os.Args[1])
	case 4:
		err = measure(os.Args[1], os.Args[2], os.Args[3])
	default:
		err = errors.New("usage: etcd DIR CLIENTS SPAN")
	}
	if err != nil {
		log.Fatal(err)
	}
}

// serve runs a node on loopback, prints its address, and stops when its input ends.
func serve(dir string) error {
	config := embed.NewConfig()
	anyPort := []url.URL{{Scheme: "http", Host: "127.0.0.1:0"}}
	config.Dir, config.LogLevel, config.ListenClientUrls, config.ListenPeerUrls = dir, "fatal", anyPort, anyPort
	node, err := embed.StartEtcd(config)
	if err != nil {
		return err
	}
	defer node.Close()
	<-node.Server.ReadyNotify()
	fmt.Println(node.Clients[0].Addr())
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// measure runs the node in a process of its own, as dosd is.
func measure(dir, clientCount, spanText string) error {
	count, countErr := strconv.Atoi(clientCount)
	span, spanErr := time.ParseDuration(spanText)
	node := exec.Command(os.Args[0], dir)
	in, inErr := node.StdinPipe()
	out, outErr := node.StdoutPipe()
	if err := errors.Join(countErr, spanErr, inErr, outErr, node.Start()); err != nil {
		return err
	}
	defer node.Wait() //nolint:errcheck // its work is done by then
	defer in.Close()
	address := bufio.NewScanner(out)
	if !address.Scan() {
		return errors.New("the node did not start")
	}
	ctx, cancel := context.WithTimeout(context.Background(), span+time.Minute)
	defer cancel()
	cycles := make([]func() error, count)
	for i := range cycles {
		var err error
		if cycles[i], err = newCycle(ctx, address.Text(), "lock/"+strconv.Itoa(i)); err != nil {
			return err
		}
	}
	rate, err := load.Rate(count, span, func(client int) error { return cycles[client]() })
	fmt.Println(rate)
	return err
}

func newCycle(ctx context.Context, address, key string) (func() error, error) {
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{address}, Logger: zap.NewNop()})
	if err != nil {
		return nil, err
	}
	lease, err := client.Grant(ctx, 600)
	if err != nil {
		return nil, err
	}
	return func() error {
		taken, err := client.Txn(ctx).If(clientv3.Compare(clientv3.CreateRevision(key), "=", 0)).
			Then(clientv3.OpPut(key, "owner", clientv3.WithLease(lease.ID))).Commit()
		if err != nil {
			return err
		} else if !taken.Succeeded {
			return errors.New("the lock was not free")
		}
		_, err = client.Delete(ctx, key)
		return err
	}, nil
}
