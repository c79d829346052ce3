//! How much memory the process may use.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Three quarters of the least of the machine's memory, its cgroups' limits and `ulimit`'s.
#[cfg(target_os = "linux")]
pub(crate) fn default_limit() -> Option<u64> {
    static LIMIT: std::sync::LazyLock<u64> = std::sync::LazyLock::new(|| allowed() / 4 * 3);
    Some(*LIMIT)
}

#[cfg(target_os = "linux")]
fn allowed() -> u64 {
    use rustix::process::{Resource, getrlimit};

    let system = rustix::system::sysinfo();
    let installed = (system.totalram as u64).saturating_mul(system.mem_unit.into());
    let ulimits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    let groups = small_file(Path::new("/proc/self/cgroup")).unwrap_or_default();
    let cgroups = cgroup_limit(&groups, Path::new("/sys/fs/cgroup"));
    ulimits.into_iter().chain([cgroups]).flatten().fold(installed, u64::min)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn default_limit() -> Option<u64> {
    None
}

/// The least limit of the process's memory cgroup and those above it.
#[cfg(any(target_os = "linux", test))]
fn cgroup_limit(groups: &str, root: &Path) -> Option<u64> {
    let entries = || groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    let version_1 =
        entries().find(|(controllers, _)| controllers.split(',').any(|c| c == "memory"));
    let (root, group, files) = match version_1 {
        Some((_, group)) => (root.join("memory"), group, &["memory.limit_in_bytes"][..]),
        None => {
            let (_, group) = entries().find(|entry| entry.0.is_empty())?;
            // Past `memory.high` a process is not killed, but it is slowed almost to a halt.
            (root.into(), group, &["memory.max", "memory.high"][..])
        }
    };
    // In a container the group's own folder is mounted as the root, which is the last one tried.
    let folders = Path::new(group.trim_start_matches('/')).ancestors();
    let root = &root;
    let paths = folders.flat_map(|up| files.iter().map(move |file| root.join(up).join(file)));
    paths.filter_map(|path| small_file(&path)?.trim().parse().ok()).min()
}

/// These lie on the path of every start. `take` saves asking for a size that the kernel does not know.
pub(crate) fn small_file(path: &Path) -> Option<String> {
    let mut bytes = Vec::with_capacity(2048);
    File::open(path).ok()?.take(u64::MAX).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_least_limit_above_the_process_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("a/b/memory.max", "max\n"),
            ("a/memory.max", "700\n"),
            ("c/memory.high", "300\n"),
            ("c/memory.max", "800\n"),
            ("memory.max", "900\n"),
            ("memory/memory.limit_in_bytes", "500\n"),
        ] {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, limit).unwrap();
        }
        assert_eq!(cgroup_limit("0::/a/b\n", root.path()), Some(700));
        assert_eq!(cgroup_limit("0::/\n", root.path()), Some(900));
        assert_eq!(cgroup_limit("4:cpu,memory:/docker/1\n0::/\n", root.path()), Some(500));
        assert_eq!(cgroup_limit("0::/c\n", root.path()), Some(300));
        assert_eq!(cgroup_limit("", root.path()), None);

        let list = root.path().join("cgroup");
        fs::write(&list, format!("{}0::/a/b\n", "1:name=other:/somewhere\n".repeat(1000))).unwrap();
        assert_eq!(cgroup_limit(&small_file(&list).unwrap(), root.path()), Some(700));
    }
}
