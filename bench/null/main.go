// Command null does nothing. It is the floor for any Go program's run.
package main

func main() {}
