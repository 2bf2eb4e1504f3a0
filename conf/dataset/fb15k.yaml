# kgx train dataset=fb15k
# Freebase subset (Bordes et al., 2013); inverse relations leak test facts.
name: fb15k
task: link_prediction
model: linked
download:
  url: https://ndownloader.figshare.com/files/66192239
  archive: true
  files:
    train.txt: md5:5a87195e68d7797af00e137a7f6929f2
    valid.txt: md5:275835062bb86a86477a3c402d20b814
    test.txt: md5:71098693b0efcfb8ac6cd61cf3a3b505
