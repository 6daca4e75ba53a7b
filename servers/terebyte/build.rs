fn main() {
    specsmith_build::optimize_startup_of(include_str!("hot-functions.txt"));
}
