# kgx train dataset=dbp15k-fr-en
# French and English DBpedia (Sun, Hu and Li, 2017).
name: dbp15k-fr-en
task: alignment
folder: dbp15k/fr_en
download:
  url: https://raw.githubusercontent.com/1049451037/GCN-Align/4fc90c438e5a609b96df03daff170fbcf03fde94/data/fr_en
  files:
    ent_ids_1: md5:a1310c2736fdace4f649deb4852d61eb
    ent_ids_2: md5:d49b3f9390292eb5850abbb4cc25cedf
    triples_1: md5:5b229e4fad56781c2911f3c0ed9a10d2
    triples_2: md5:d519db03e4ce6e2ea6e22f246fb24352
    ref_ent_ids: md5:ab18ea8c80192c246e78abc9c4f4e018
    translated_ent_name/dbp_fr_en.json: md5:81f47e5b64f5e6ae95fd317ae28a4a17
  elsewhere:
    translated_ent_name/dbp_fr_en.json: https://raw.githubusercontent.com/MaoXinn/LightEA/dd8e2a3304c1da6c09c31a512bd455d6c24b1417/translated_ent_name/dbp_fr_en.json
