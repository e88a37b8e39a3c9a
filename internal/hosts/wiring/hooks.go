package wiring

import (
	"slices"
	"strconv"

	"github.com/tailscale/hujson"

	"dosd/internal/hosts"
	"dosd/kernel/hook"
)

// handlerEntry has no timeout: dos-hook keeps its own, and hosts disagree on the unit.
type handlerEntry struct {
	Type    string `json:"type,omitempty"`
	Command string `json:"command"`
}

type groupEntry struct {
	Matcher string         `json:"matcher,omitempty"`
	Hooks   []handlerEntry `json:"hooks"`
}

// hooksKey is the top-level member that holds the events.
func hooksKey(s *hosts.Setup) string {
	if s.Layout == hosts.Named {
		return hosts.ServerName
	}
	return "hooks"
}

func isGrouped(s *hosts.Setup, event hosts.Event) bool {
	return s.Layout == hosts.Grouped || s.Layout == hosts.Named && (event.Kind == hook.PreTool || event.Kind == hook.PostTool)
}

func newEntry(s *hosts.Setup, event hosts.Event, command string) any {
	switch {
	case !isGrouped(s, event):
		return handlerEntry{Command: command}
	case s.Layout == hosts.Named:
		return groupEntry{Matcher: "*", Hooks: []handlerEntry{{Command: command}}}
	default:
		return groupEntry{Hooks: []handlerEntry{{Type: "command", Command: command}}}
	}
}

// ourHandler finds our first entry for an event that is in the shape the host reads.
func ourHandler(root node, s *hosts.Setup, event hosts.Event) (node, hosts.Handler, bool) {
	for group, entry := range root.get(hooksKey(s), event.Name).children() {
		handlers := []node{entry}
		if isGrouped(s, event) {
			handlers = entry.get("hooks").children()
		}
		for index, handler := range handlers {
			if command := handler.get("command").text(); isOurs(command) {
				timeout, _ := strconv.Atoi(handler.get("timeout").text()) // Absent is zero.
				return handler, hosts.Handler{
					Event: event.Name, Group: group, Index: index,
					Matcher: entry.get("matcher").text(), Command: command, Timeout: timeout,
				}, true
			}
		}
	}
	return node{}, hosts.Handler{}, false
}

// installHooks leaves exactly one entry of ours on each event. An existing one
// stays where it is, because Codex ties trust to the position of each handler.
func installHooks(root node, host *hosts.Host, words shellWords) {
	s := host.Setup
	if s.Versioned && root.get("version").value == nil {
		root.add("version", 1)
	}
	var keep []hujson.ValueTrimmed
	for _, event := range host.Events {
		command := words.hookCommand(host, event)
		if _, _, found := ourHandler(root, s, event); !found {
			root.list(hooksKey(s), event.Name).add("", newEntry(s, event, command))
		}
		if handler, _, found := ourHandler(root, s, event); found {
			handler.set("command", command)
			keep = append(keep, handler.value.Value)
		}
	}
	dropHandlers(root, func(handler node, command string) bool {
		return isOriginals(command) || isOurs(command) && !slices.Contains(keep, handler.value.Value)
	})
}

func removeHooks(root node, s *hosts.Setup) {
	dropHandlers(root, func(_ node, command string) bool { return isOurs(command) })
	if s.Versioned && len(root.children()) == 1 {
		root.drop(named("version"))
	}
}

// dropHandlers removes the unwanted handlers at any depth, and the groups and
// lists that held nothing else. It reports whether that left n empty.
func dropHandlers(n node, unwanted func(handler node, command string) bool) (emptied bool) {
	return n.drop(func(child node) bool {
		if command := child.get("command"); command.kind() == '"' {
			return n.kind() == '[' && unwanted(child, command.text())
		}
		hadHandlers := len(child.get("hooks").children()) > 0
		emptied := dropHandlers(child, unwanted)
		// A group's matcher is nothing without its handlers.
		return emptied || n.kind() == '[' && hadHandlers && child.get("hooks").value == nil
	})
}

func named(name string) func(node) bool {
	return func(child node) bool { return child.name == name }
}
