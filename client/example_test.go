package client_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"dosd/client"
)

// Two workers want the same file. The first call starts dosd, which must be on PATH.
func Example() {
	ctx := context.Background()
	workspace, err := os.Getwd()
	if err != nil {
		log.Panic(err)
	}
	here := client.Origin{Workspace: workspace}

	var dosd client.Client
	defer dosd.Close()
	acquire := func(owner, glob string) client.Grant {
		grant, err := client.Acquire.Call(ctx, &dosd, client.AcquireParams{
			Origin: here, Identity: client.Identity{Owner: owner}, Want: client.Want{Tree: []string{glob}},
		})
		if err != nil {
			log.Panic(err)
		}
		return grant
	}

	first := acquire("migrator", "src/api")
	refusal := acquire("formatter", "src/api/pay.go")
	fmt.Println(first.Outcome, refusal.Outcome, refusal.Conflict.Holder, refusal.Conflict.Path)

	if _, err := client.Release.Call(ctx, &dosd, client.HeldParams{Origin: here, Identity: client.Identity{Owner: "migrator"}}); err != nil {
		log.Panic(err)
	}
	second := acquire("formatter", "src/api/pay.go")
	fmt.Println(second.Outcome, second.Token > first.Token)
	// Output:
	// acquire refuse migrator src/api/pay.go
	// acquire true
}
