package proc

import (
	"os/exec"
	"testing"
)

func TestAProcessIsItsPIDAndItsBirth(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "sleep", "600")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer cmd.Wait() //nolint:errcheck // it is killed
	info, err := Find(cmd.Process.Pid)
	if err != nil || !Alive(info.Process) {
		t.Errorf("a running process: got %+v, %v", info, err)
	}
	earlier := info.Process
	if earlier.Birth += "0"; Alive(earlier) {
		t.Error("a reused pid counts as the same process")
	}
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if !AwaitExit(t.Context(), info.Process) || Alive(info.Process) {
		t.Error("a process that its parent has not reaped counts as alive")
	}
}
