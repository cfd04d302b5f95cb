# Where each dataset lies under the data folder, and where it comes from.
kick:
  path: kick/kick.csv
  credit: Carvana, for Kaggle's "Don't Get Kicked!" (2011); OpenML 41162, listed as CC0
  url: https://www.openml.org/data/get_csv/19335679/kick.arff
  sha256: 32ca4d28e69c6bd56c201025d3aed651f393c1364264a29b512be109006dc7fb
titanic:
  path: titanic/train.csv
  credit: Kaggle's Titanic competition
  url: https://raw.githubusercontent.com/spayot/mte-plus/d362aa156522955d4e31e1c5701b011ffeec19da/data/titanic/titanic.csv
  sha256: 7d118fef8b6ccf7f81111877bc388536f7b1e498a655e3d649d19aaa010e9f6f
icr:
  path: icr/train.csv
  credit: InVitro Cell Research, for Kaggle's "ICR - Identifying Age-Related Conditions" (2023)
  source: kaggle.com/competitions/icr-identify-age-related-conditions (accept the rules first)
icr_greeks:
  path: icr/greeks.csv
  credit: InVitro Cell Research, for Kaggle's "ICR - Identifying Age-Related Conditions" (2023)
  source: kaggle.com/competitions/icr-identify-age-related-conditions (accept the rules first)
