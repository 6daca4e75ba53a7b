fn main() {
    specsmith_build::generate("buster7.yaml");
}
