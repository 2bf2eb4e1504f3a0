# kgx train dataset=d-w-15k
# DBpedia and Wikidata, OpenEA V1, release 1.1 (Sun et al., 2020).
name: d-w-15k
task: alignment
folder: openea/D_W_15K_V1
download:
  url: https://raw.githubusercontent.com/nju-websoft/muKG/fdfd880504ff33e337275ed2015b1facd8a0e4c1/src/py/data/OpenEA_dataset_v1.1/D_W_15K_V1
  files:
    ent_links: md5:65ca560aeec669cb3ba95dd10fc2a1bd
    rel_triples_1: md5:b1250fb0f9ed8eae9a0764d40a014caf
    rel_triples_2: md5:a153c0389d022ed38a7ac16117db5c4d
    attr_triples_1: git:2300fc142e43c8e90b763fc9340c9029348fca87
    attr_triples_2: git:05d177fd3e6895281f5f5462baef198bd20239d8
    721_5fold/1/train_links: md5:fec4ff8c9329ba6b58cdf1a7418d36f5
    721_5fold/1/valid_links: md5:f080cd05a2fced4cf4cba34f0f80b5ac
    721_5fold/1/test_links: md5:54e7d2b1e3282d090e0d33a52a3a9c23
    721_5fold/2/train_links: md5:85dc2fc90ac82f81184a14257d234aad
    721_5fold/2/valid_links: md5:4457220c79fa9668682d8e01c379680e
    721_5fold/2/test_links: md5:569034067400f5655ef9457697f53806
    721_5fold/3/train_links: md5:898c3fc4943ff2aad6a1f0a9190e11ab
    721_5fold/3/valid_links: md5:25a7245b99ec601bcb2904cf39099216
    721_5fold/3/test_links: md5:bd7228274fef6df83deeec4dbcdacb0c
    721_5fold/4/train_links: md5:a548ff4fba40e9e5074ad62d1cad8ce3
    721_5fold/4/valid_links: md5:3582d4f196c0112a1aff8c9b5b331995
    721_5fold/4/test_links: md5:d0d718383bb8893f1e1a4e28160bdf30
    721_5fold/5/train_links: md5:baeee27ea5e24eef1b0629deb70bf858
    721_5fold/5/valid_links: md5:2370756908a758d0cb9eefafe2e5a88c
    721_5fold/5/test_links: md5:b9597d2702b2b4f763452e5f0b5a30dd
