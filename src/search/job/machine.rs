//! How much memory this process may use.

use sysinfo::{CGroupLimits, ProcessRefreshKind, ProcessesToUpdate, System};

/// Where the system does not say.
const GUESS: u64 = 4 << 30;

/// Most of the memory that the machine, this process's cgroup and its own limits leave free.
pub fn free_memory() -> u64 {
    let mut rooms = Vec::from_iter(address_space());
    match System::new() {
        Ok(mut system) => {
            system.refresh_memory();
            rooms.push(machine_room(
                system.total_memory(),
                system.used_memory(),
                system.available_memory(),
            ));
            rooms.extend(own_cgroup(&mut system).map(cgroup_room));
            // In a container this is the container's, which counts what its other cgroups hold.
            rooms.extend(system.cgroup_limits().map(cgroup_room));
        }
        Err(_) => rooms.push(GUESS),
    }
    rooms.into_iter().min().unwrap_or(GUESS) / 8 * 7
}

/// macOS calls other programs' active pages available, since it could compress them.
fn machine_room(total: u64, used: u64, available: u64) -> u64 {
    if total == 0 {
        GUESS
    } else {
        available.min(total.saturating_sub(used))
    }
}

/// Its limit is the tightest of its own and its ancestors'.
fn own_cgroup(system: &mut System) -> Option<CGroupLimits> {
    let pid = sysinfo::get_current_pid().ok()?;
    let details = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, details);
    system.process(pid)?.cgroup_limits()
}

/// A cgroup's own figure for free memory leaves out cached files, which give way on demand.
fn cgroup_room(limits: CGroupLimits) -> u64 {
    limits.total_memory.saturating_sub(limits.rss)
}

/// Stacks, allocator arenas and growing lists take address space without being resident.
#[cfg(unix)]
fn address_space() -> Option<u64> {
    rlimit::Resource::AS.get_soft().ok().map(|limit| limit / 2)
}

#[cfg(not(unix))]
fn address_space() -> Option<u64> {
    None
}

/// Has freed memory go back to the system, now and from now on. Otherwise glibc may keep tens of megabytes for each
/// thread, which count as resident and so against a small limit.
pub fn release_memory(limit: u64) {
    let kept = (limit / 256).clamp(128 << 10, 32 << 20) as i32;
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code)]
    // SAFETY: these may be called at any time, and touch no memory that is in use.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, kept);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * kept);
        libc::malloc_trim(0);
    }
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    let _ = kept;
}

/// The folder that `EVERYCASE_CACHE` names, or else ours within the user's cache folder.
pub fn cache_folder() -> Option<std::path::PathBuf> {
    let named = std::env::var_os("EVERYCASE_CACHE").filter(|name| !name.is_empty());
    named
        .map(Into::into)
        .or_else(|| Some(dirs::cache_dir()?.join("everycase")))
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIB: u64 = 1 << 30;

    #[test]
    fn memory_in_use_is_not_free_even_if_it_is_called_available() {
        assert_eq!(machine_room(16 * GIB, 11 * GIB, 13 * GIB), 5 * GIB);
        assert_eq!(machine_room(16 * GIB, 11 * GIB, 3 * GIB), 3 * GIB);
    }

    #[test]
    fn a_machine_that_says_nothing_still_has_memory() {
        assert_eq!(machine_room(0, 0, 0), GUESS);
    }

    #[test]
    fn a_cgroup_full_of_cached_files_has_room() {
        let limits = CGroupLimits {
            total_memory: 8 * GIB,
            free_memory: 0,
            free_swap: 0,
            rss: GIB,
        };
        assert_eq!(cgroup_room(limits), 7 * GIB);
    }
}
