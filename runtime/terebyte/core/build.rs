fn main() {
    specsmith_build::generate("terebyte.yaml");
    specsmith_build::generate("terebyte-member.yaml");
}
