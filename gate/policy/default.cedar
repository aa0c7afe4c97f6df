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

// To deny any call that carries a key, token or password:
//
// @id("no-secrets")
// @risk("critical")
// forbid (principal, action, resource) when { context.secret };

// To mark the run once it has read outside content, and be stricter from then on:
//
// @id("search-taints")
// @taints
// permit (principal, action == Action::"search", resource);
//
// @id("tainted-mail")
// @approval("admin, not owner")
// @risk("high")
// forbid (principal, action == Action::"send_mail", resource) when { context.tainted };

// To count an argument against amount budgets:
//
// @id("count-payments")
// @amount("total")
// permit (principal, action == Action::"pay", resource);
