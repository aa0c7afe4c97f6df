// A starter policy for gatelog. The language is Cedar; see docs/policy.md.
//
// A call is denied unless a permit matches it. A matching forbid wins over any
// permit: it denies the call or, if marked @approval, holds it for people.

@id("permit-all")
permit (principal, action, resource);

// Tools are held unless they are listed here, so a new one is safe by default.
@id("hold-unless-read-only")
@approval("admin")
@reason("This tool is not known to be read-only, so an admin must approve the call.")
forbid (principal, action, resource)
unless { action in [Action::"read_file", Action::"list_files", Action::"search"] };

// To deny a call, whoever might approve it, leave out @approval:
//
// @id("no-force-push")
// @reason("Force pushes are not allowed.")
// forbid (principal, action == Action::"git_push", resource)
// when { context.args has force && context.args.force };
