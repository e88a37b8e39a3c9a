// Package kernel gives dosd's verdicts. It and the packages beneath it take
// facts and the time as arguments and do no I/O, so a hook, the command line
// and MCP get one answer from one piece of code.
package kernel
