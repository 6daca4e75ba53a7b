fn main() {
    specsmith_build::generate("initech.yaml");
}
