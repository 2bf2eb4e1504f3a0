# kgx train dataset=med-bbk-9k
# Two Chinese medical graphs (Zhang et al., 2020).
name: med-bbk-9k
task: alignment
download:
  url: https://raw.githubusercontent.com/ZihengZZH/industry-eval-EA/8699ef30e5db5de7fb8620656c6cfc979dd392c3/benchmark/industry.zip
  archive: true
  checksum: sha512:da1ee2b025070fd6890fb7e77b07214af3767b5ae85bcdc1bb36958b4b8dd935bc636e3466b94169158940a960541f96284e3217d32976bfeefa56e29d4a9e0d
  files:
    ent_links: null
    rel_triples_1: null
    rel_triples_2: null
    attr_triples_1: null
    attr_triples_2: null
