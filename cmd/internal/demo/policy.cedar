@id("permit-all")
permit (principal, action, resource);

@id("no-mirrors")
@reason("this repository is never pushed to a mirror")
forbid (principal, action == Action::"git_push", resource)
when { context.target like "mirror/*" };

@id("push-needs-approval")
@approval("admin")
forbid (principal, action == Action::"git_push", resource);
