//! Joins macOS libraries of one architecture each into a universal one, as Apple's `lipo` does.
//!
//! A universal file is a table of big-endian numbers, followed by the libraries, unchanged. So
//! their signatures still hold.

use anyhow::Result;
use object::LittleEndian;
use object::macho::{FAT_MAGIC, MachHeader64};
use object::read::macho::MachHeader;

/// The base-2 logarithm of Apple silicon's page size. Each library starts on a page boundary.
const PAGE_BITS: u32 = 14;
const PAGE: usize = 1 << PAGE_BITS;

pub fn join(libraries: &[Vec<u8>]) -> Result<Vec<u8>> {
    let mut table = vec![FAT_MAGIC, u32::try_from(libraries.len())?];
    // The first page is kept for the table.
    let mut file = vec![0; PAGE];
    for library in libraries {
        let header = MachHeader64::<LittleEndian>::parse(library.as_slice(), 0)?;
        let offset = file.len().next_multiple_of(PAGE);
        table.extend([header.cputype(LittleEndian), header.cpusubtype(LittleEndian)]);
        table.extend([u32::try_from(offset)?, u32::try_from(library.len())?, PAGE_BITS]);
        file.resize(offset, 0);
        file.extend(library);
    }
    let table: Vec<u8> = table.into_iter().flat_map(u32::to_be_bytes).collect();
    file[..table.len()].copy_from_slice(&table);
    Ok(file)
}

#[cfg(test)]
mod tests {
    use object::Architecture;
    use object::macho::{CPU_TYPE_ARM64, CPU_TYPE_X86_64, MH_MAGIC_64};
    use object::read::macho::{FatArch, MachOFatFile32};

    use super::*;

    fn library(processor: u32, size: usize) -> Vec<u8> {
        let mut bytes = [MH_MAGIC_64, processor].map(u32::to_le_bytes).concat();
        bytes.resize(size, 7);
        bytes
    }

    #[test]
    fn each_library_reads_back_unchanged_from_a_page_of_its_own() -> Result<()> {
        let libraries = [library(CPU_TYPE_X86_64, PAGE + 1), library(CPU_TYPE_ARM64, 100)];
        let file = join(&libraries)?;
        let parts = MachOFatFile32::parse(file.as_slice())?.arches();
        let architectures: Vec<_> = parts.iter().map(FatArch::architecture).collect();
        assert_eq!(architectures, [Architecture::X86_64, Architecture::Aarch64]);
        for (part, library) in parts.iter().zip(&libraries) {
            assert_eq!(part.data(file.as_slice())?, library);
            assert_eq!(part.offset() % 16384, 0);
        }
        Ok(())
    }
}
