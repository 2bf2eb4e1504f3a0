# kgx train dataset=dbp15k-zh-en
# Chinese and English DBpedia (Sun, Hu and Li, 2017).
name: dbp15k-zh-en
task: alignment
folder: dbp15k/zh_en
download:
  url: https://raw.githubusercontent.com/1049451037/GCN-Align/4fc90c438e5a609b96df03daff170fbcf03fde94/data/zh_en
  files:
    ent_ids_1: md5:663af0d21231f5653640898991764fcb
    ent_ids_2: md5:25dd998df0ba3f329259a7da4524ede9
    triples_1: md5:824865c215a6d8d499443a3e82835c4b
    triples_2: md5:1aa84d8a8623816d39a6cfaefc19b4d1
    ref_ent_ids: md5:8dfb06e7313159b22391e886324a2bec
    translated_ent_name/dbp_zh_en.json: md5:207b91cc057f5d3986ac25b2316ade33
  elsewhere:
    translated_ent_name/dbp_zh_en.json: https://raw.githubusercontent.com/MaoXinn/LightEA/dd8e2a3304c1da6c09c31a512bd455d6c24b1417/translated_ent_name/dbp_zh_en.json
