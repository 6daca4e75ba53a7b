//! The limits of the process that parses documents.

use specsmith_testing::Process;

use crate::fixture::Computer;

#[test]
fn a_worker_ends_itself_at_its_timeout() {
    let computer = Computer::new();
    let mut worker = Process::spawn(&mut computer.command(&["__extract", "document", "10"]));
    assert_eq!(worker.wait().code(), Some(124));
}

#[cfg(target_os = "linux")]
#[test]
fn a_worker_limits_itself_before_it_reads_the_file() {
    let computer = Computer::new();
    let worker = Process::spawn(&mut computer.command(&["__extract", "document", "60000"]));
    let expected =
        regex::Regex::new(r"(?s)cpu time +30 .*data size +1073741824 .*core file size +0 ");
    let (expected, limits) = (expected.unwrap(), format!("/proc/{}/limits", worker.id()));
    let is_limited = || expected.is_match(&std::fs::read_to_string(&limits).unwrap());
    specsmith_testing::wait_until("the limits", is_limited);
}
