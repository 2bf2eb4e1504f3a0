# kgx train dataset=en-fr-15k
# English and French DBpedia, OpenEA V1, release 1.1 (Sun et al., 2020).
name: en-fr-15k
task: alignment
folder: openea/EN_FR_15K_V1
download:
  url: https://raw.githubusercontent.com/nju-websoft/muKG/fdfd880504ff33e337275ed2015b1facd8a0e4c1/src/py/data/OpenEA_dataset_v1.1/EN_FR_15K_V1
  files:
    ent_links: md5:c5c3d918ebad1ac2e1430940e42a249d
    rel_triples_1: md5:2fdb129d102d6ed1b7430df8983d6ff3
    rel_triples_2: md5:115791cbc2b65060fb24aba0ccfd9699
    attr_triples_1: git:737ed1c5d68d55ae561bdaa1bfa959736588baaf
    attr_triples_2: git:064bbafb73a3b633f6265505e7d09d2b3d78adba
    721_5fold/1/train_links: md5:c5565ba8c52965fdbc261327fc2c0b6d
    721_5fold/1/valid_links: md5:ea5c5919a2355d7b29995de5dfedc308
    721_5fold/1/test_links: md5:b986051c5dd1e100d4eb0ae681d3ff88
    721_5fold/2/train_links: md5:c86f1c1518ab723af7a98d487c28ec15
    721_5fold/2/valid_links: md5:89f295aa18f2c92d299da6d1f87406d8
    721_5fold/2/test_links: md5:9e70d37183c326748b2c63df64072ef0
    721_5fold/3/train_links: md5:5f2fb16aaae3f1b65bccd583c50c1fa6
    721_5fold/3/valid_links: md5:b5452c09b1a640b2bc2b6d0f9c9f084b
    721_5fold/3/test_links: md5:6c1f0671966cdaf15e31612230037ef7
    721_5fold/4/train_links: md5:a67f9396ee2a5a5a02f58c1f53200c4d
    721_5fold/4/valid_links: md5:66d9d9058f80f53e230321a7f3e2c1a4
    721_5fold/4/test_links: md5:54e49d0835ee99f9796157c0b4070234
    721_5fold/5/train_links: md5:214ec64bc2e9f45f56c8a15eb24dfa09
    721_5fold/5/valid_links: md5:c1eb4f5b675dbce572224ad88dc6d922
    721_5fold/5/test_links: md5:0e34227a71d683f7a164af3449143aa8
