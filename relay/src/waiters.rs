//! Takes the sleeps out of a provider's waiters. Every server here answers at once, and a waiter would still sleep for
//! most of a minute in each trial.
//!
//! The waiters and retries of the plugin SDK all run in one function, `StateChangeConf.WaitForStateContext`, and no setting
//! shortens them. So in the provider's running process, the instructions of that function that load the length of a sleep
//! are replaced by ones that load a short length. The file is not changed, and neither are the requests or the time-outs.
//! A build for another processor or with no symbols, and a process that cannot be written to, sleep as they always do.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use object::read::elf::{ElfFile64, Sym};
use object::{Architecture, LittleEndian, Object, ObjectSection, ReadCache};
use serde::{Deserialize, Serialize};

/// The waiter's loop, in the package that had it until version 2.26 of the SDK and in the one that has it since.
const LOOPS: [&str; 2] = [
    "github.com/hashicorp/terraform-plugin-sdk/v2/helper/resource.(*StateChangeConf).WaitForStateContext.func1",
    "github.com/hashicorp/terraform-plugin-sdk/v2/helper/retry.(*StateChangeConf).WaitForStateContext.func1",
];
/// Go passes the first argument of each of these, which is the length, in `rax`.
const TIMERS: [&str; 3] = ["time.Sleep", "time.After", "time.NewTimer"];

/// The SDK's own first pause. With none, a waiter that ends only by its time-out would flood the server.
const PAUSE_NANOSECONDS: u32 = 100_000_000;
const MOV_EAX: u8 = 0xb8;
const XOR_EAX_EAX: [u8; 2] = [0x31, 0xc0];
const NOP: u8 = 0x90;

/// One instruction that loads the length of a sleep.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Load {
    /// Where it is in the file.
    offset: u64,
    code: Vec<u8>,
}

/// Where the waiters of one binary sleep.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Waiters(Vec<Load>);

impl Load {
    /// Code of the same length. The delay before the first poll is loaded by one that is too short to hold a number.
    fn shortened(&self) -> Vec<u8> {
        let with_pause = [&[MOV_EAX][..], &PAUSE_NANOSECONDS.to_le_bytes()].concat();
        let mut code = if self.code.len() >= with_pause.len() { with_pause } else { XOR_EAX_EAX.to_vec() };
        code.resize(self.code.len(), NOP);
        code
    }
}

/// The loads that come straight before a call of one of the `timers`, in a function at this address and offset.
fn loads_in(function: &[u8], address: u64, offset: u64, timers: &[u64]) -> Vec<Load> {
    let (mut loads, mut last) = (Vec::new(), None::<Instruction>);
    for instruction in Decoder::with_ip(64, function, address, DecoderOptions::NONE) {
        let is_a_sleep = instruction.mnemonic() == Mnemonic::Call && timers.contains(&instruction.near_branch_target());
        if let Some(load) = last
            && is_a_sleep
            && (load.mnemonic(), load.op0_kind(), load.op0_register())
                == (Mnemonic::Mov, OpKind::Register, Register::RAX)
            && let Some(code) = function.get((load.ip() - address) as usize..).and_then(|rest| rest.get(..load.len()))
        {
            loads.push(Load { offset: offset + load.ip() - address, code: code.to_vec() });
        }
        if instruction.mnemonic() != Mnemonic::Nop {
            last = Some(instruction);
        }
    }
    loads
}

impl Waiters {
    /// Reads a binary's symbols, which takes a while.
    pub(crate) fn of(executable: &Path) -> Self {
        Self(Self::find(executable).unwrap_or_default())
    }

    fn find(executable: &Path) -> Option<Vec<Load>> {
        let file = File::open(executable).ok()?;
        let reader = ReadCache::new(&file);
        let elf = ElfFile64::<LittleEndian, _>::parse(&reader).ok()?;
        if elf.architecture() != Architecture::X86_64 {
            return None;
        }
        // A provider has a million symbols, so their names are read in one piece.
        let (names, text) = (elf.section_by_name(".strtab")?.data().ok()?, elf.section_by_name(".text")?);
        let named = |wanted: &[&str]| -> Vec<(u64, u64)> {
            let has_name = |start: u32, name: &str| {
                let rest = names.get(start as usize..).and_then(|rest| rest.strip_prefix(name.as_bytes()));
                rest.is_some_and(|rest| rest.first() == Some(&0))
            };
            let symbols = elf.elf_symbol_table().symbols().iter();
            let symbols = symbols.filter(|it| wanted.iter().any(|name| has_name(it.st_name(LittleEndian), name)));
            symbols.map(|it| (it.st_value(LittleEndian), it.st_size(LittleEndian))).collect()
        };
        let (timers, mut loads): (Vec<u64>, _) =
            (named(&TIMERS).iter().map(|(address, _)| *address).collect(), Vec::new());
        for (address, size) in named(&LOOPS) {
            let offset = text.file_range()?.0.checked_add(address.checked_sub(text.address())?)?;
            let mut function = vec![0; usize::from(u16::try_from(size).ok()?)];
            file.read_exact_at(&mut function, offset).ok()?;
            loads.extend(loads_in(&function, address, offset, &timers));
        }
        Some(loads)
    }

    /// Shortens the sleeps in the process that runs `executable`, which is `root` or one of its descendants. It must
    /// not have had a call yet.
    pub(crate) fn shorten(&self, root: u32, executable: &Path) -> io::Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let process = process_of(root, &fs::metadata(executable)?)?;
        let maps = fs::read_to_string(format!("/proc/{process}/maps"))?;
        let memory = OpenOptions::new().read(true).write(true).open(format!("/proc/{process}/mem"))?;
        for load in &self.0 {
            let mut code = vec![0; load.code.len()];
            let address = address_of(&maps, load.offset).ok_or(io::ErrorKind::NotFound)?;
            memory.read_exact_at(&mut code, address)?;
            if code != load.code {
                return Err(io::Error::other("the process has other code than its file"));
            }
            memory.write_all_at(&load.shortened(), address)?;
        }
        tracing::info!("a provider's waiters are cut short");
        Ok(())
    }
}

/// A sandbox has processes of its own between us and the provider.
fn process_of(root: u32, executable: &fs::Metadata) -> io::Result<String> {
    let mut open = vec![root.to_string()];
    while let Some(process) = open.pop() {
        let running = fs::metadata(format!("/proc/{process}/exe"));
        if running.is_ok_and(|it| (it.dev(), it.ino()) == (executable.dev(), executable.ino())) {
            return Ok(process);
        }
        let children = fs::read_to_string(format!("/proc/{process}/task/{process}/children"))?;
        open.extend(children.split_whitespace().map(str::to_owned));
    }
    Err(io::ErrorKind::NotFound.into())
}

/// The address of an offset, in the first executable mapping of `/proc/PID/maps` that has it. A program's own code
/// comes before that of its libraries.
fn address_of(maps: &str, offset: u64) -> Option<u64> {
    maps.lines().find_map(|line| {
        let [start, end, "r", "xp", mapped] = line.split([' ', '-']).take(5).collect::<Vec<_>>()[..] else {
            return None;
        };
        let [start, end, mapped] = [start, end, mapped].map(|number| u64::from_str_radix(number, 16).ok());
        start?.checked_add(offset.checked_sub(mapped?)?).filter(|address| Some(*address) < end)
    })
}

#[cfg(test)]
mod tests {
    use applyrace_programs::{Program, Programs};

    use super::*;

    #[test]
    fn only_a_load_of_rax_straight_before_a_timer_is_replaced() {
        let function: [&[u8]; 9] = [
            &[0x48, 0x8b, 0x06],             // mov rax, [rsi]
            &[0xe8, 0xf8, 0x0f, 0, 0],       // call 0x2000
            &[0x48, 0x8b, 0x44, 0x24, 0x48], // mov rax, [rsp+0x48]
            &[0x66, 0x90],                   // nop
            &[0xe8, 0xec, 0x0f, 0, 0],       // call 0x2000
            &[0x48, 0x8b, 0x06],             // mov rax, [rsi]
            &[0xe8, 0, 0, 0, 0],             // call elsewhere
            &[0x48, 0x8b, 0x1e],             // mov rbx, [rsi]
            &[0xe8, 0xdc, 0x0f, 0, 0],       // call 0x2000
        ];
        let loads = loads_in(&function.concat(), 0x1000, 0x10, &[0x2000]);
        let found: Vec<_> = loads.iter().map(|load| (load.offset, load.shortened())).collect();
        assert_eq!(found, [(0x10, vec![0x31, 0xc0, NOP]), (0x18, vec![MOV_EAX, 0x00, 0xe1, 0xf5, 0x05])]);
    }

    #[test]
    fn an_offset_is_found_in_the_mapping_of_the_code() {
        let maps = "5000-6000 r--p 00000000 08:01 7 /provider\n6000-9000 r-xp 00001000 08:01 7 /provider\n";
        assert_eq!([0x10, 0x1010, 0x4000].map(|offset| address_of(maps, offset)), [None, Some(0x6010), None]);
    }

    #[tokio::test]
    #[cfg_attr(not(all(target_os = "linux", target_arch = "x86_64")), ignore = "only that platform's builds are read")]
    async fn the_default_aws_providers_have_a_delay_and_a_pause_and_another_program_has_neither() {
        let programs = Programs::new();
        for build in Program::AwsProvider.defaults() {
            assert_eq!(Waiters::of(&programs.path_of(build).await.unwrap()).0.len(), 2, "{build}");
        }
        assert_eq!(Waiters::of(Path::new("/bin/sh")).0, []);
    }
}
