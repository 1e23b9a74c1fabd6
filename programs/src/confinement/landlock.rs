//! The sandbox where user namespaces are not allowed. Landlock guards files and TCP ports, and seccomp closes the rest.

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, NetPort, Ruleset, RulesetAttr, RulesetCreatedAttr,
    Scope, path_beneath_rules,
};
use rustix::net::{AddressFamily, SocketType, socket};

use super::helper::HelperResult;
use super::system::DEVICES;
use super::{Job, Policy, seccomp};

/// The first that filters TCP, in Linux 6.7.
const OLDEST: ABI = ABI::V4;
/// It adds signals and abstract sockets, in Linux 6.12.
const NEWEST: ABI = ABI::V6;

pub(super) fn restrict_this_process(policy: &Policy) -> HelperResult<()> {
    if policy.job == Job::Provider {
        // This is the one Unix socket that seccomp lets it have. It blocks, or Go would register it twice: as
        // standard input, and as the listener.
        let socket = socket(AddressFamily::UNIX, SocketType::STREAM, None)?;
        rustix::stdio::dup2_stdin(socket)?;
    }
    let has_network = policy.job == Job::Fetch;
    let tcp = if has_network { AccessNet::BindTcp.into() } else { AccessNet::from_all(OLDEST) };
    let mut rules = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(OLDEST))
        .and_then(|rules| rules.handle_access(tcp))
        .map_err(|_| "the kernel has no Landlock that filters TCP, which takes Linux 6.7 with Landlock switched on")?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(NEWEST))?
        .scope(Scope::from_all(NEWEST))?
        .create()?
        .add_rules(path_beneath_rules(&policy.readable, AccessFs::from_read(NEWEST)))?
        .add_rules(path_beneath_rules(&policy.writable, AccessFs::from_all(NEWEST)))?
        .add_rules(path_beneath_rules(DEVICES, AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate))?;
    for port in &policy.ports {
        rules = rules.add_rule(NetPort::new(*port, AccessNet::ConnectTcp))?;
    }
    rules.restrict_self()?;
    drop_capabilities()?;
    for filter in seccomp::filters(policy)? {
        seccompiler::apply_filter(&filter)?;
    }
    Ok(())
}

/// In a container it is often root who runs applyrace. Landlock has set `no_new_privs`, so no `exec` brings them back.
fn drop_capabilities() -> HelperResult<()> {
    use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};
    let none = CapabilitySet::empty();
    Ok(set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?)
}
