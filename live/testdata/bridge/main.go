// Command bridge is a server on stdio for the reach test. It joins its stdin and stdout to the
// test's own process, since starting a program as large as a test would cost far more.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"
)

func main() {
	address, conversation := os.Args[1], os.Args[2]
	test, err := net.Dial("tcp", address)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Fprintln(test, conversation)
	go func() {
		_, _ = io.Copy(test, os.Stdin)
		os.Exit(0)
	}()
	_, _ = io.Copy(os.Stdout, test)
}
