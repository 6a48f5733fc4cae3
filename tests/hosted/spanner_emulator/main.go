// Serves Google's in-memory Spanner at the address in the first argument, with the tables that the second defines.
package main

import (
	"log"
	"os"

	"cloud.google.com/go/spanner/spannertest"
	"cloud.google.com/go/spanner/spansql"
)

func main() {
	schema, err := spansql.ParseDDL("schema", os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	server, err := spannertest.NewServer(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	if err := server.UpdateDDL(schema); err != nil {
		log.Fatal(err)
	}
	select {}
}
