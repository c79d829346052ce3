//! Limits on memory and time.
#![cfg(target_os = "linux")]

use std::io::Read;
use std::process::Stdio;

use crate::support::{BINARY, Ended, Folder};

/// The engine does not know beforehand how much this list of texts takes.
const TEXTS: &str =
    "param n = 1500\nfill grid[n, n]\nprint 1\nprint length(list(\"{row} {col}\"))\n";
const NUMBERS: &str = "read grid of numbers as v\nprint sum(v)\n";

#[test]
fn the_memory_limit_ends_any_stage_tidily() {
    let folder = Folder::with_rules(TEXTS);
    let ended =
        folder.write("old.csv", "old").gridrule("run mine.rules --max-memory 20M --series old.csv");
    let ended = ended.says(6, &["error[memory-limit]: ", "20 MiB", "  help: ", "`--max-memory`"]);
    assert_eq!((&*ended.stdout, &*folder.read("old.csv")), ("1\n", "old"));
    assert_eq!(folder.names(), ["mine.rules", "old.csv"]);

    folder.write("long.rules", format!("fill grid[1, 1]\n{}", "print 1 + 2\n".repeat(50_000)));
    for command in ["run", "plan", "test", "sweep", "why --cell 0,0"] {
        folder
            .gridrule(&format!("{command} long.rules --max-memory 2M"))
            .says(6, &["memory-limit"]);
    }
}

#[test]
fn the_account_is_close_to_what_is_resident() {
    let folder = Folder::with_rules(TEXTS);
    let run = |flags: &str| folder.gridrule(&format!("run mine.rules --stats {flags}"));
    let peak = |ended: Ended| -> f64 {
        let stats = ended.says(0, &[]).stderr;
        stats.split("memory: ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap()
    };
    let needed = peak(run("--set n=700")) - peak(run("--set n=1"));
    run(&format!("--set n=700 --max-memory {}M", needed / 1.5)).says(6, &["memory-limit"]);
    run(&format!("--set n=700 --max-memory {}M", needed * 2.0)).printed();
}

#[test]
fn memory_that_the_system_refuses_is_no_abort() {
    let folder = Folder::with_rules("fill grid[9000, 9000]\nfield x = random()\nprint sum(x)\n");
    for cap in ["-v", "-d"] {
        let run = "gridrule run mine.rules --max-memory 8G --threads 16";
        folder
            .shell(&format!("ulimit {cap} 200000; {run}"))
            .says(6, &["than the system will give"]);
    }
}

#[test]
fn runs_that_fit_alone_fit_in_a_sweep() {
    let folder = Folder::with_rules(TEXTS);
    let sweep = "sweep mine.rules --vary n=3,250,2,260 --runs 3 --max-memory 10M --threads";
    let alone = folder.gridrule(&format!("{sweep} 1")).printed();
    assert_eq!(folder.gridrule(&format!("{sweep} 8")).printed(), alone);

    let ended = folder.gridrule("sweep mine.rules --vary n=3,900,4 --max-memory 10M --threads 3");
    assert!(ended.says(6, &["memory-limit"]).stdout.ends_with("\n3,0,0,1,9,\n"));
}

#[test]
fn what_the_threads_of_a_sweep_have_freed_does_not_stay_resident() {
    let folder = Folder::with_rules(TEXTS);
    // The sweep outlasts its rows, since it waits for a reader of the mean.
    let script = "mkfifo mean-600.csv rows
        gridrule sweep mine.rules --vary n=600,601 --runs 3 --threads 6 --max-memory 50M \
            --mean '1=mean-{n}.csv' > rows &
        head -n 7 rows > /dev/null; grep VmHWM /proc/$!/status; kill $!";
    let shown = folder.shell(script).printed();
    let kibibytes: u64 = shown.split_whitespace().nth(1).unwrap().parse().unwrap();
    assert!(kibibytes < 85 << 10, "{shown}");
}

/// Runs the command with an input that never ends, and an output that is read only afterwards.
fn stalled(folder: &Folder, arguments: &str) -> Ended {
    let mut command = folder.command(BINARY);
    command.args(arguments.split(' ')).args(["--timeout", "0.3"]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let _input = child.stdin.take();
    let code = child.wait().unwrap().code();
    let (mut stdout, mut stderr) = (String::new(), String::new());
    child.stdout.unwrap().read_to_string(&mut stdout).unwrap();
    child.stderr.unwrap().read_to_string(&mut stderr).unwrap();
    Ended { code, stdout, stderr }
}

#[test]
fn the_time_limit_holds_while_a_file_is_awaited() {
    let folder = Folder::with_rules(NUMBERS);
    folder.shell("mkfifo pipe.rules pipe.csv").printed();
    for arguments in [
        "run mine.rules --series s.csv",
        "sweep mine.rules",
        "why mine.rules --cell 0,0",
        "plan mine.rules -",
        "run mine.rules pipe.csv",
        "run pipe.rules",
        "test pipe.rules",
    ] {
        stalled(&folder, arguments).says(6, &["error[time-limit]", "0.3 s"]);
        assert_eq!(folder.names(), ["mine.rules", "pipe.csv", "pipe.rules"]);
    }
}

#[test]
fn the_time_limit_holds_while_printing_and_saving() {
    let folder = Folder::with_rules("fill grid[600, 600]\ncell a = '.'\nprint grid\n");
    stalled(&folder, "run mine.rules").says(6, &["time-limit"]);

    folder.write("mine.rules", "fill grid[1, 1]\ncell a\nprint 1\n").write("old.csv", "old");
    folder.shell("mkfifo pipe.csv").printed();
    stalled(&folder, "run mine.rules --save old.csv --save pipe.csv").says(6, &["time-limit"]);
    stalled(&folder, "sweep mine.rules --mean a=old.csv --mean a=pipe.csv")
        .says(6, &["time-limit"]);
    assert_eq!(folder.names(), ["mine.rules", "old.csv", "pipe.csv"]);
    assert_eq!(folder.read("old.csv"), "old");
}

#[test]
fn a_sweep_gives_each_run_the_time() {
    let folder = Folder::with_rules(
        "param p = 0\nfill grid[1, 1]\nfield x = 0.0\nrule _ -> x = random()\nstop when any(x >= p)\n",
    );
    let ended = folder.gridrule("sweep mine.rules --vary p=2,2,2,0 --timeout 0.2 --threads 1");
    assert!(ended.says(6, &["3 runs failed"]).stdout.ends_with("\n0,0,0,\n"));
}
