package cli

import (
	"os"

	"github.com/spf13/cobra"

	"dosd/internal/quickstart"
)

func (a *app) quickstartCommand() *cobra.Command {
	var asAgent bool
	cmd := &cobra.Command{
		Use: "quickstart", Short: "Watch dosd referee two agents in a throwaway repository", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case asAgent:
				return quickstart.ServeAsAgent(os.Stdin, os.Stdout)
			case a.json || a.output == "json":
				scenes, err := quickstart.Play(cmd.Context(), func(quickstart.Scene) {})
				if err != nil {
					return err
				}
				return a.printJSON(scenes)
			}
			_, err := quickstart.Play(cmd.Context(), a.out.scene)
			return err
		},
	}
	cmd.Flags().BoolVar(&asAgent, quickstart.AgentFlag, false, "")
	cmd.Flags().Lookup(quickstart.AgentFlag).Hidden = true
	return cmd
}

func (p printer) scene(scene quickstart.Scene) {
	if scene.Title != "" {
		p.line("")
		p.line("== %s", scene.Title)
	}
	if scene.Action != "" {
		p.line("%s> %s", scene.Actor, scene.Action)
	}
	for _, line := range scene.Output {
		p.line("    %s", line)
	}
	_ = p.Flush() // Main's own Flush reports a failure
}
