package quickstart

import (
	"os"
	"path/filepath"
	"strings"
)

const unfinished = "package api\n\n// half of a test\n"

func story(s *stage) {
	words := strings.Fields
	s.write("api/cart.go", "package api\n")
	s.write("api/cart_test.go", "package api\n")
	s.write("web/index.html", "<h1>Shop</h1>\n")
	for _, setup := range []string{"git init -q", "dos init", "git add -A", "git commit -qm start"} {
		s.quietly(words(setup)...)
	}

	s.title("An agent declares its work, and git confirms what it really did")
	first := s.newAgent("agent-1")
	first.start()
	declare := []string{"dos", "run", "start", "--goal", "Add coupons", "--step", "code=api/cart.go", "--step", "tests=api/*_test.go"}
	run := strings.TrimSpace(first.shell(declare, "RID-"))
	first.shell(words("dos lease acquire --lane api"), "GRANTED")
	first.edit("api/cart.go", "package api\n\nfunc Coupon() {}\n", "written")
	first.shell([]string{"git", "commit", "-qam", "Add coupons"})
	first.shell(words("dos run step code"), "VERIFIED  code: git confirms")
	first.shell(words("dos run step tests"), "NOT_VERIFIED")
	first.edit("api/cart_test.go", unfinished, "written")

	s.title("A second agent cannot overwrite or stash that work")
	second := s.newAgent("agent-2")
	second.start("Others are working")
	second.edit("api/cart_test.go", "package api // mine now\n", "DENIED")
	second.shell(words("git stash"), "DENIED")
	second.edit("web/index.html", "<h1>Coupons!</h1>\n", "written")

	s.title("A false claim does not end the turn")
	first.finish("Committed as 3f9a1c2, and all tests pass.", "BLOCKED", "3f9a1c2")

	s.title("The first agent is killed, and then the daemon is too")
	first.kill()
	s.add(Scene{Actor: "you", Action: "kill -9 agent-1"})
	verdict := []string{"STALLED", "1 of 2 steps verified", "leases    none", "RESUMABLE"}
	s.person([]string{"dos", "status", run}, verdict...)
	s.expect("MCP", "dos_status", s.askStatus(run), "STALLED, git confirms 1 of 2")
	s.killDaemon()
	s.add(Scene{Actor: "you", Action: "kill -9 dosd"})
	s.person([]string{"dos", "status", run}, verdict...)
	s.expect("MCP", "dos_status", s.askStatus(run), "STALLED, git confirms 1 of 2")

	s.title("Its uncommitted work is wiped, yet a successor gets it back and finishes")
	s.person(words("git checkout -- api"))
	third := s.newAgent("agent-3")
	third.start("died here")
	third.shell([]string{"dos", "resume", "--run-id", run, "--adopt", "--restore"}, "successor", "cart_test.go: restored")
	restored, err := os.ReadFile(filepath.Join(s.repo, "api/cart_test.go"))
	s.fail(err)
	s.expect(third.name, "reads api/cart_test.go", string(restored), unfinished)
	third.edit("api/cart_test.go", "package api\n\nfunc TestCoupon() {}\n", "written")
	third.shell([]string{"git", "commit", "-qm", "Test coupons", "--", "api"})
	third.shell(words("dos run step tests"), "VERIFIED  tests: git confirms")
	s.person(words("dos status"), "adopted by")

	s.title("To get this in your own repository: dos init --hooks auto")
}
