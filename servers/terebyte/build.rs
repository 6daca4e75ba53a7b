fn main() {
    specsmith_build::optimize_startup();
}
