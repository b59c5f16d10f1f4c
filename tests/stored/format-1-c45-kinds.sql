COALESCE(CASE
  WHEN "text" IS NULL THEN NULL
  WHEN "text" <> 'a\b' THEN 0
  WHEN "nul" IS NULL THEN NULL
  WHEN HEX("nul" || '.') <> '612E' THEN 1
  WHEN "flag" IS NULL THEN NULL
  WHEN "flag" = CAST(0 AS BOOLEAN) THEN CASE
    WHEN ("double" IS NULL OR "double" > 0 AND -1e0 * "double" > 0) THEN NULL
    WHEN "double" <= 0.1e0 THEN CASE
      WHEN ("big" IS NULL OR "big" > 0 AND -1e0 * "big" > 0) THEN NULL
      WHEN CAST("big" AS DOUBLE PRECISION) <= CAST(1 AS DOUBLE PRECISION) * 9007199254740992 /* 9007199254740992.0 */ THEN CASE
        WHEN ("low" IS NULL OR "low" > 0 AND -1e0 * "low" > 0) THEN NULL
        WHEN CAST("low" AS DOUBLE PRECISION) <= -9e999 THEN CASE
          WHEN "date" IS NULL THEN NULL
          WHEN "date" <= '2024-02-29 00:00:00' THEN CASE
            WHEN "time" IS NULL THEN NULL
            WHEN COALESCE("time", CAST(NULL AS TIMESTAMP)) <= '2024-02-29 12:00:00.000000125' THEN CASE
              WHEN "zoned" IS NULL THEN NULL
              WHEN "zoned" <= '2024-02-29 12:00:00.000000125+00:00' THEN CASE
                WHEN "span" IS NULL THEN NULL
                WHEN "span" <= INTERVAL '86400000000 microseconds' THEN 10
                ELSE 9
              END
              ELSE 8
            END
            ELSE 7
          END
          ELSE 6
        END
        ELSE 5
      END
      ELSE 4
    END
    ELSE 3
  END
  ELSE 2
END, (
  WITH RECURSIVE
  _branches (_parent, _child, _low, _high, _share, _column) AS (VALUES
    (1, 2, 0, 0, 1e0, 0),
    (2, 3, 0, 0, 0.9090909090909091e0, 1),
    (2, 4, 1, 1, 0.09090909090909091e0, -1),
    (3, 5, 0, 0, 0.9e0, 2),
    (3, 6, 1, 1, 0.1e0, -1),
    (5, 7, 0, 0, 0.8888888888888888e0, 3),
    (5, 8, 1, 1, 0.1111111111111111e0, -1),
    (7, 9, 0, 0, 0.875e0, 4),
    (7, 10, 1, 1, 0.125e0, -1),
    (9, 11, 0, 0, 0.8571428571428571e0, 5),
    (9, 12, 1, 1, 0.14285714285714285e0, -1),
    (11, 13, 0, 0, 0.8333333333333334e0, 6),
    (11, 14, 1, 1, 0.16666666666666666e0, -1),
    (13, 15, 0, 0, 0.8e0, 7),
    (13, 16, 1, 1, 0.2e0, -1),
    (15, 17, 0, 0, 0.75e0, 8),
    (15, 18, 1, 1, 0.25e0, -1),
    (17, 19, 0, 0, 0.6666666666666666e0, 9),
    (17, 20, 1, 1, 0.3333333333333333e0, -1),
    (19, 21, 0, 0, 0.5e0, -1),
    (19, 22, 1, 1, 0.5e0, -1)),
  _mixes (_end, _class, _fraction) AS (VALUES
    (-2, 0, 0.09090909090909091e0),
    (-2, 1, 0.09090909090909091e0),
    (-2, 2, 0.09090909090909091e0),
    (-2, 3, 0.09090909090909091e0),
    (-2, 4, 0.09090909090909091e0),
    (-2, 5, 0.09090909090909091e0),
    (-2, 6, 0.09090909090909091e0),
    (-2, 7, 0.09090909090909091e0),
    (-2, 8, 0.09090909090909091e0),
    (-2, 9, 0.09090909090909091e0),
    (-2, 10, 0.09090909090909091e0),
    (-3, 1, 0.1e0),
    (-3, 2, 0.1e0),
    (-3, 3, 0.1e0),
    (-3, 4, 0.1e0),
    (-3, 5, 0.1e0),
    (-3, 6, 0.1e0),
    (-3, 7, 0.1e0),
    (-3, 8, 0.1e0),
    (-3, 9, 0.1e0),
    (-3, 10, 0.1e0),
    (-4, 0, 1e0),
    (-5, 2, 0.1111111111111111e0),
    (-5, 3, 0.1111111111111111e0),
    (-5, 4, 0.1111111111111111e0),
    (-5, 5, 0.1111111111111111e0),
    (-5, 6, 0.1111111111111111e0),
    (-5, 7, 0.1111111111111111e0),
    (-5, 8, 0.1111111111111111e0),
    (-5, 9, 0.1111111111111111e0),
    (-5, 10, 0.1111111111111111e0),
    (-6, 1, 1e0),
    (-8, 2, 1e0),
    (-10, 3, 1e0),
    (-12, 4, 1e0),
    (-14, 5, 1e0),
    (-16, 6, 1e0),
    (-18, 7, 1e0),
    (-20, 8, 1e0),
    (-21, 10, 1e0),
    (-22, 9, 1e0)),
  _walk (_node, _part, _bin) AS (
    SELECT 1, CAST(1 AS DOUBLE PRECISION), 0
    WHERE CASE
      WHEN "text" IS NULL THEN 1
      WHEN "nul" IS NULL THEN 1
      WHEN "flag" IS NULL THEN 1
      WHEN ("double" IS NULL OR "double" > 0 AND -1e0 * "double" > 0) THEN 1
      WHEN ("big" IS NULL OR "big" > 0 AND -1e0 * "big" > 0) THEN 1
      WHEN ("low" IS NULL OR "low" > 0 AND -1e0 * "low" > 0) THEN 1
      WHEN "date" IS NULL THEN 1
      WHEN "time" IS NULL THEN 1
      WHEN "zoned" IS NULL THEN 1
      WHEN "span" IS NULL THEN 1
    END = 1
    UNION ALL
    SELECT
      COALESCE(_child, -_node),
      _part * CASE WHEN _bin IS NULL THEN _share ELSE 1 END,
      CASE _column
        WHEN 0 THEN CASE
          WHEN "text" IS NULL THEN NULL
          WHEN "text" = 'a\b' THEN 0
          WHEN "text" = 'it''s' THEN 1
          ELSE 2 END
        WHEN 1 THEN CASE
          WHEN "nul" IS NULL THEN NULL
          WHEN HEX("nul" || '.') = '612E' THEN 0
          WHEN HEX("nul" || '.') = '62002E' THEN 1
          ELSE 2 END
        WHEN 2 THEN CASE
          WHEN "flag" IS NULL THEN NULL
          WHEN "flag" = CAST(0 AS BOOLEAN) THEN 0
          WHEN "flag" = CAST(1 AS BOOLEAN) THEN 1
          ELSE 2 END
        WHEN 3 THEN CASE
          WHEN ("double" IS NULL OR "double" > 0 AND -1e0 * "double" > 0) THEN NULL
          WHEN "double" <= 0.1e0 THEN 0
          ELSE 1 END
        WHEN 4 THEN CASE
          WHEN ("big" IS NULL OR "big" > 0 AND -1e0 * "big" > 0) THEN NULL
          WHEN CAST("big" AS DOUBLE PRECISION) <= CAST(1 AS DOUBLE PRECISION) * 9007199254740992 /* 9007199254740992.0 */ THEN 0
          ELSE 1 END
        WHEN 5 THEN CASE
          WHEN ("low" IS NULL OR "low" > 0 AND -1e0 * "low" > 0) THEN NULL
          WHEN CAST("low" AS DOUBLE PRECISION) <= -9e999 THEN 0
          ELSE 1 END
        WHEN 6 THEN CASE
          WHEN "date" IS NULL THEN NULL
          WHEN "date" <= '2024-02-29 00:00:00' THEN 0
          ELSE 1 END
        WHEN 7 THEN CASE
          WHEN "time" IS NULL THEN NULL
          WHEN COALESCE("time", CAST(NULL AS TIMESTAMP)) <= '2024-02-29 12:00:00.000000125' THEN 0
          ELSE 1 END
        WHEN 8 THEN CASE
          WHEN "zoned" IS NULL THEN NULL
          WHEN "zoned" <= '2024-02-29 12:00:00.000000125+00:00' THEN 0
          ELSE 1 END
        WHEN 9 THEN CASE
          WHEN "span" IS NULL THEN NULL
          WHEN "span" <= INTERVAL '86400000000 microseconds' THEN 0
          ELSE 1 END
        ELSE 0
      END
    FROM _walk LEFT JOIN _branches
      ON _parent = _node AND COALESCE(_bin, _low) BETWEEN _low AND _high
    WHERE _node > 0)
  SELECT CASE MIN(_class)
    WHEN 0 THEN 0
    WHEN 1 THEN 1
    WHEN 2 THEN 2
    WHEN 3 THEN 3
    WHEN 4 THEN 4
    WHEN 5 THEN 5
    WHEN 6 THEN 6
    WHEN 7 THEN 7
    WHEN 8 THEN 8
    WHEN 9 THEN 9
    WHEN 10 THEN 10
  END
  FROM (
    SELECT _class, SUM(_part * _fraction) AS _sum,
      MAX(SUM(_part * _fraction)) OVER () AS _best
    FROM _walk JOIN _mixes ON _end = _node
    GROUP BY _class) AS _sums
  WHERE _sum >= _best - 1e-09
))