//! The system calls by which a confined program could get around its sandbox, and what it gets instead.

use std::collections::BTreeMap;

use libc::c_int;
use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
    sock_filter,
};

use super::helper::HelperResult;
use super::{Job, Policy, Protection};

/// A call that gets this error number does nothing, and returns 0.
const PRETEND: c_int = 0;

/// Calls that are newer than the `libc` crate. Each has one number on all architectures.
const FCHMODAT2: i64 = 452;
const SETXATTRAT: i64 = 463;
const REMOVEXATTRAT: i64 = 466;
const FILE_SETATTR: i64 = 469;

/// Only x86-64 still has the older forms of these calls.
#[cfg(target_arch = "x86_64")]
mod older {
    pub(super) const LINKS: &[i64] = &[libc::SYS_symlink];
    pub(super) const NODES: &[i64] = &[libc::SYS_mknod];
    pub(super) const METADATA: &[i64] =
        &[libc::SYS_chmod, libc::SYS_chown, libc::SYS_lchown, libc::SYS_utime, libc::SYS_utimes, libc::SYS_futimesat];
}
#[cfg(not(target_arch = "x86_64"))]
mod older {
    pub(super) const LINKS: &[i64] = &[];
    pub(super) const NODES: &[i64] = &[];
    pub(super) const METADATA: &[i64] = &[];
}

/// The position of an argument, a comparison, and what the argument is compared with.
type ArgumentCondition = (u8, SeccompCmpOp, c_int);

fn has_bit(argument: u8, bit: c_int) -> ArgumentCondition {
    (argument, MaskedEq(bit as u64), bit)
}

/// For each error number, the calls that get it, each with the cases in which it does. No case means always.
#[derive(Default)]
struct Rules(BTreeMap<c_int, BTreeMap<i64, Vec<Vec<ArgumentCondition>>>>);

impl Rules {
    fn always(&mut self, error: c_int, calls: &[i64]) {
        self.0.entry(error).or_default().extend(calls.iter().map(|call| (*call, Vec::new())));
    }

    fn when(&mut self, error: c_int, call: i64, conditions: &[ArgumentCondition]) {
        self.0.entry(error).or_default().entry(call).or_default().push(conditions.to_vec());
    }

    /// What both sandboxes need.
    fn add_common(&mut self, policy: &Policy) {
        // The kernel's keyrings belong to the user, and io_uring would make calls that no filter sees.
        self.always(libc::EPERM, &[libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key]);
        self.always(libc::EPERM, &[libc::SYS_ptrace, libc::SYS_process_vm_readv, libc::SYS_process_vm_writev]);
        self.always(
            libc::EPERM,
            &[libc::SYS_io_uring_setup, libc::SYS_bpf, libc::SYS_perf_event_open, libc::SYS_syslog],
        );
        self.always(libc::EPERM, &[libc::SYS_unshare, libc::SYS_setns]);
        self.when(libc::EPERM, libc::SYS_clone, &[has_bit(0, libc::CLONE_NEWUSER)]);
        // No filter can read the flags of clone3. Programs fall back on clone, and on kill in place of a pidfd.
        self.always(libc::ENOSYS, &[libc::SYS_clone3, libc::SYS_pidfd_open]);
        // The tool asks every second whether the relay's process lives, which it cannot see.
        self.when(PRETEND, libc::SYS_kill, &[(0, Eq, policy.parent as c_int), (1, Eq, 0)]);
        // applyrace reads and writes the same folders with no sandbox. A link would lead it out, and a pipe would stall it.
        self.always(libc::EPERM, &[&[libc::SYS_mknodat], older::NODES].concat());
        if !matches!(policy.job, Job::Install | Job::Fetch) {
            self.always(libc::EPERM, &[&[libc::SYS_symlinkat], older::LINKS].concat());
        }
    }

    /// What namespaces would hide, and Landlock leaves open.
    fn add_for_landlock(&mut self) {
        self.always(PRETEND, &[libc::SYS_fchmod, libc::SYS_fchmodat, FCHMODAT2, libc::SYS_fchown, libc::SYS_fchownat]);
        self.always(PRETEND, &[&[libc::SYS_utimensat], older::METADATA].concat());
        self.always(libc::EPERM, &[libc::SYS_setxattr, libc::SYS_lsetxattr, libc::SYS_fsetxattr, SETXATTRAT]);
        self.always(libc::EPERM, &[libc::SYS_removexattr, libc::SYS_lremovexattr, libc::SYS_fremovexattr]);
        self.always(libc::EPERM, &[REMOVEXATTRAT, FILE_SETATTR, libc::SYS_inotify_add_watch]);
        self.always(libc::EPERM, &[libc::SYS_shmget, libc::SYS_shmat, libc::SYS_shmctl, libc::SYS_semget]);
        self.always(libc::EPERM, &[libc::SYS_semop, libc::SYS_semtimedop, libc::SYS_semctl, libc::SYS_msgget]);
        self.always(libc::EPERM, &[libc::SYS_msgsnd, libc::SYS_msgrcv, libc::SYS_msgctl, libc::SYS_mq_open]);
        self.always(libc::EPERM, &[libc::SYS_mq_unlink, libc::SYS_setpriority, libc::SYS_ioprio_set]);
        for call in [libc::SYS_prlimit64, libc::SYS_sched_setaffinity, libc::SYS_sched_setscheduler] {
            self.when(libc::EPERM, call, &[(0, Ne, 0)]);
        }
        // It is the process group that is killed when a run ends, so no process may leave it.
        self.always(PRETEND, &[libc::SYS_setsid, libc::SYS_setpgid]);
    }

    /// Leaves only plain TCP, which is all that Landlock filters.
    fn close_other_sockets(&mut self, job: Job) {
        const TYPE_BITS: u64 = 0xf;
        let (unix, inet) = (libc::AF_UNIX, libc::AF_INET);
        self.when(libc::EAFNOSUPPORT, libc::SYS_socket, &[(0, Ne, inet), (0, Ne, unix)]);
        // A pair of datagram sockets can still send to any path.
        for kind in (0..=TYPE_BITS as c_int).filter(|kind| *kind != libc::SOCK_STREAM) {
            self.when(libc::EPERM, libc::SYS_socket, &[(0, Eq, inet), (1, MaskedEq(TYPE_BITS), kind)]);
            if kind != libc::SOCK_SEQPACKET {
                self.when(libc::EPERM, libc::SYS_socketpair, &[(1, MaskedEq(TYPE_BITS), kind)]);
            }
        }
        self.when(libc::EPERM, libc::SYS_socketpair, &[(0, Ne, unix)]);
        self.when(libc::EPERM, libc::SYS_socket, &[(0, Eq, inet), (2, Ne, 0), (2, Ne, libc::IPPROTO_TCP)]);
        // TCP Fast Open connects with no call of connect.
        for (call, flags) in [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)] {
            self.when(libc::EPERM, call, &[has_bit(flags, libc::MSG_FASTOPEN)]);
        }
        match job {
            Job::ToolWithProviders => {}
            // A provider must listen on a Unix socket, and a filter cannot see where a new one would connect to. So the
            // helper has put one on descriptor 0, and that is what every request for one returns. It listens before
            // the provider has read any configuration, and a socket that listens cannot connect.
            Job::Provider => {
                self.when(PRETEND, libc::SYS_socket, &[(0, Eq, unix)]);
                self.when(PRETEND, libc::SYS_close, &[(0, Eq, 0)]);
                self.when(libc::EPERM, libc::SYS_connect, &[(0, Eq, 0)]);
                self.when(libc::EPERM, libc::SYS_listen, &[(0, Ne, 0)]);
            }
            // A socket that listens with no bind gets a port that Landlock is not asked about.
            Job::Client | Job::Install | Job::Fetch => {
                self.when(libc::EPERM, libc::SYS_socket, &[(0, Eq, unix)]);
                self.always(libc::EPERM, &[libc::SYS_listen]);
            }
        }
    }
}

/// One filter for each error number, as a filter can give only one.
pub(super) fn filters(policy: &Policy) -> HelperResult<Vec<BpfProgram>> {
    let mut rules = Rules::default();
    rules.add_common(policy);
    if matches!(policy.protection, Protection::Landlock { .. }) {
        rules.add_for_landlock();
        if policy.job != Job::Fetch {
            rules.close_other_sockets(policy.job);
        }
    }
    let mut filters = vec![refusing_x32()];
    for (error, calls) in rules.0 {
        let mut compiled = BTreeMap::new();
        for (call, cases) in calls {
            compiled.insert(call, cases.into_iter().map(rule).collect::<HelperResult<_>>()?);
        }
        let (otherwise, action) = (SeccompAction::Allow, SeccompAction::Errno(error as u32));
        filters.push(SeccompFilter::new(compiled, otherwise, action, std::env::consts::ARCH.try_into()?)?.try_into()?);
    }
    Ok(filters)
}

fn rule(conditions: Vec<ArgumentCondition>) -> HelperResult<SeccompRule> {
    let compare = |(argument, operator, value): ArgumentCondition| {
        SeccompCondition::new(argument, SeccompCmpArgLen::Dword, operator, u64::from(value as u32))
    };
    Ok(SeccompRule::new(conditions.into_iter().map(compare).collect::<Result<_, _>>()?)?)
}

/// x86-64 has a second set of numbers for the same calls, which the other filters would not know.
fn refusing_x32() -> BpfProgram {
    const X32_BIT: u32 = 0x4000_0000;
    let step = |code: u32, k, jf| sock_filter { code: code as u16, jt: 0, jf, k };
    vec![
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, X32_BIT, 1),
        step(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
        step(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ALLOW, 0),
    ]
}
