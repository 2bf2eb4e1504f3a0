# kgx train dataset=codex-s
# Wikidata subset (Safavi and Koutra, 2020).
name: codex-s
task: link_prediction
model: linked
download:
  url: https://raw.githubusercontent.com/tsafavi/codex/3132e426c2a6b643b70bad679905a3a6270be440/data/triples/codex-s
  files:
    train.txt: md5:a212b97540f1b161b1d3bc3c64844783
    valid.txt: md5:52f6c4eb8ccd99d411196bc0bdb32378
    test.txt: md5:3b579e19cc094b3c6dc2b7c57df372c6
    valid_negatives.txt: md5:0812c844f738019711e26b7a35b4688a
    test_negatives.txt: md5:4bd8c95f65e7869b2f81608785b0f832
