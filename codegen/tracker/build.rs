fn main() {
    specsmith_build::generate("spec/tracker.yaml");
}
