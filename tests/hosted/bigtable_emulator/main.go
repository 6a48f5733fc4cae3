// Google's in-memory Bigtable, on a free port of loopback. It prints its address, and ends with its standard input.
package main

import (
	"fmt"
	"io"
	"log"
	"os"

	"cloud.google.com/go/bigtable/bttest"
)

func main() {
	server, err := bttest.NewServer("127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	fmt.Println(server.Addr)
	io.Copy(io.Discard, os.Stdin)
}
